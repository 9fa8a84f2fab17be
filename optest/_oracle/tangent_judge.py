"""Judging a backend's tangents: by the witness where differences confirm it, and by them alone elsewhere."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import DIFFERENTIABLE
from optest._oracle.differences import SlopeTest
from optest._oracle.expected import Comparison, Expected
from optest._oracle.facts import magnitude
from optest._oracle.lines import REAL, headings, part_along
from optest._oracle.slope_budget import Leeway, compare_slopes
from optest._oracle.slopes import first_guess, refinements
from optest._oracle.tangent import TangentOracle
from optest._oracle.tangent_lines import NEAREST
from optest._trace.arithmetic import SAFETY, Precision, coarsest

_MOST_PROBED = 4  # Elements, of which differences must bear out one before the witness fails a tangent.
_SHUFFLES = 8
_STEP = 2.0**-17 * NEAREST


class TangentJudge:
    def __init__(self, oracle: TangentOracle, precision: Precision) -> None:
        self.oracle, self.case, self.precision = oracle, oracle.case, precision
        self.objective = oracle.lines[REAL].objective
        self._places = self.objective.by_output(np.arange(self.objective.values.size))
        tensors: list[Any] = [*self.case.arrays.values(), *self.objective.expected]
        floats = frozenset(one.dtype for one in tensors if one.dtype.name in DIFFERENTIABLE)
        self._arithmetic = coarsest(floats, self.case.dtype, precision)

    def tests(self, tangents: Mapping[str, np.ndarray]) -> list[SlopeTest]:
        """By the outputs' labels. There are none for tangents that may be those of another choice."""
        tests = [test for label, got in tangents.items() if got.size for test in self._tests(label, got)]
        is_wrong = any(test.comparison.worst > 1 for test in tests)
        return [] if is_wrong and self.oracle.has_open_choice else tests

    def passes_sharply(self, label: str, got: np.ndarray) -> bool:
        found = self._by_witness(label, got)
        return bool(found and found[0].worst <= 1 and not found[2])

    def _tests(self, label: str, got: np.ndarray) -> Iterator[SlopeTest]:
        left, is_blind = np.arange(got.size), False
        if found := self._by_witness(label, got):
            comparison, is_open, is_blind = found
            if comparison.worst > 1 and self._is_borne_out(label, comparison):
                yield SlopeTest(label, comparison, left)
                return
            if comparison.worst <= 1 and not is_blind:
                yield SlopeTest(label, comparison, left)
                left = np.flatnonzero(is_open)
        for heading in headings(got) if left.size else ():
            comparison = self._by_differences(label, got, left, heading)
            if comparison.worst > 1 or not is_blind:
                part = ("real" if heading == REAL else "imaginary") if np.iscomplexobj(got) else ""
                yield SlopeTest(label, comparison, left, part=part)

    def _by_witness(self, label: str, got: np.ndarray) -> tuple[Comparison, np.ndarray, bool] | None:
        """Also where it has no say, and whether all zeros would pass."""
        if not self.oracle.is_followed:
            return None
        tensor = self.oracle.tensors[label]
        if (is_open := tensor.is_open | ~np.isfinite(got)).all():
            return None
        expected = Expected(self.case, label, np.ma.array(tensor.values, mask=is_open), tensor.dtype)
        comparison = expected.compare(got, budget := self.oracle.budget(tensor, self.precision))
        return comparison, is_open, comparison.worst <= 1 and bool(expected.why_blind(comparison, budget))

    def _is_borne_out(self, label: str, comparison: Comparison) -> bool:
        """Whether differences can tell the witness from the backend at a bad element, and side with it."""
        count = np.clip(np.count_nonzero(comparison.share > 1), 1, _MOST_PROBED)
        worst = np.argsort(-comparison.share, None)[:count]
        own, got = (np.ravel(values)[worst] for values in (comparison.wanted, comparison.got))
        for heading in headings(got):
            slopes = next(refinements(self.oracle.lines[heading].only(self._places[label].flat[worst])))
            doubt = np.abs(slopes.value - part_along(heading, own)) + SAFETY * slopes.error + slopes.kink
            if (doubt < np.abs(part_along(heading, got - own)) / 2).any():
                return True
        return False

    def _by_differences(self, label: str, got: np.ndarray, left: np.ndarray, heading: complex) -> Comparison:
        """What it takes more calls to know is allowed only if a tangent needs it to pass."""
        places, values = self._places[label].flat[left], got.flat[left]
        lines = self.oracle.lines[heading].only(places)
        excused = self.objective.is_lost[places] | (
            self.oracle.has_steep_slope[places] & ~np.isfinite(values)
        )
        if not self.case.spec.elementwise and (self.objective.any_lost or not self.case.is_finite):
            excused = excused | ~np.isfinite(values)
        guess, own = first_guess(lines), part_along(heading, values)
        nothing = np.zeros(self.objective.values.size)
        comparison = compare_slopes(
            lines, guess, own, Leeway(self._arithmetic, lambda _: nothing), None, excused
        )
        if comparison.worst <= 0.5:
            return comparison
        leeway = Leeway(self._arithmetic, lambda _: self._terms, lambda _: self._deviation)
        return compare_slopes(lines, guess, own, leeway, None, excused)

    @cached_property
    def _shuffled(self) -> tuple[np.ndarray, np.ndarray]:
        """The typical slope and kink of each output, when the tangents' signs are drawn anew."""
        lines, rng = self.oracle.lines[REAL], self.case.rng("shuffled tangents")
        samples = [
            lines.sides(_STEP, {k: v * rng.choice([-1, 1], v.shape) for k, v in lines.direction.items()})
            for _ in range(_SHUFFLES)
        ]
        slopes, kinks = np.sqrt(np.mean(magnitude(samples) ** 2, 0))
        return slopes, kinks

    @cached_property
    def _terms(self) -> np.ndarray:
        """The size of what may cancel: the terms of a sum, and those of a formula such as y·(1 - y)."""
        typical = max(np.abs(part).max(initial=0) for part in self.oracle.lines[REAL].direction.values())
        return self._shuffled[0] + min(typical, 1) * np.minimum(np.abs(self.objective.values), 1)

    @cached_property
    def _deviation(self) -> np.ndarray:
        """Of sound kernels' errors, where the witness knows them; and of their choices at several kinks."""
        oracle, lines = self.oracle, self.oracle.lines[REAL]
        deviation = np.zeros(self.objective.values.size)
        gap = lines.sides(_STEP, lines.direction)[1]
        is_kink = gap > 0.75 * lines.sides(2 * _STEP, lines.direction)[1]  # A bend's would be half.
        for label, tensor in oracle.tensors.items() if oracle.is_followed else ():
            if budget := oracle.budget(tensor, self.precision):
                deviation[self._places[label]] = magnitude(budget.whole()) / SAFETY
        if self.case.spec.elementwise:
            return np.where(is_kink & ~np.isfinite(oracle.witness), 0, deviation)
        return deviation + np.where(is_kink, self._shuffled[1] / 2, 0)
