"""Judging a backend's gradient: by the witness where differences confirm it, and by them alone elsewhere."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

import numpy as np

from optest._base.dtypes import DIFFERENTIABLE
from optest._base.parts import joined
from optest._oracle.differences import Differences, SlopeTest
from optest._oracle.expected import Comparison
from optest._oracle.lines import REAL, floor_by_element, headings, part_along
from optest._oracle.objective import Objective
from optest._oracle.slope_budget import Leeway
from optest._oracle.witness import witness_of
from optest._trace.arithmetic import SAFETY, Precision, coarsest

_MOST_PROBED = 4  # Elements, of which differences must bear out one before the witness fails a gradient.
_NO_SUSPECTS = np.empty(0, int)


class GradientJudge:
    def __init__(self, objective: Objective, precision: Precision) -> None:
        self.objective, self.case, self.precision = objective, objective.case, precision
        self.witness = witness_of(objective)
        self._blind: set[str] = set()  # The gradients whose samples would let all zeros pass.
        dtypes = frozenset(
            array.dtype for array in self.case.arrays.values() if array.dtype.name in DIFFERENTIABLE
        )
        self._leeway = Leeway(coarsest(dtypes, self.case.dtype, precision), cache(partial(_floor, objective)))

    def tests(
        self, gradients: Mapping[str, np.ndarray], suspects: Mapping[str, np.ndarray]
    ) -> list[SlopeTest]:
        """`suspects` holds flat positions that are worth a probe of their own.

        There are none for a gradient that may be that of another choice, as among nearly equal scores.
        """
        tests = list(self._tests(gradients, suspects))
        return [] if _any_fails(tests) and self.witness.has_open_choice else tests

    def _tests(
        self, gradients: Mapping[str, np.ndarray], suspects: Mapping[str, np.ndarray]
    ) -> Iterator[SlopeTest]:
        passed, is_settled = {}, True
        for label, got in gradients.items():
            if not got.size:
                continue
            tests, is_left = self._by_witness(label, got)
            if is_left.any() and not _any_fails(tests):
                tests += self._by_parts(label, got, suspects.get(label, _NO_SUSPECTS), is_left)
                is_settled = False
            if not (self.witness.is_confirmed(label) or _any_fails(tests)):
                tests += Differences(self.objective, self._leeway).factor_tests(label, got)
            if not _any_fails(tests):  # Otherwise the others would be blamed for it at ties.
                passed[label] = got
            yield from tests
        if not is_settled:
            yield from self._by_differences(partial(Differences.tie_tests, gradients=passed))

    def table(self, label: str, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient at some flat positions, NaN where there is none, and its whole budget."""
        (wanted, allowed), *other = (
            self._sampled_differences(heading).table(label, elements)
            for heading in headings(self.objective.point[label])
        )
        for imaginary, its_budget in other:
            wanted, allowed = joined(wanted, imaginary), np.hypot(allowed, its_budget)
        if not self.witness.is_confirmed(label):
            return wanted, allowed
        budget = self.witness.budget(label, self.precision)
        own, whole = budget.values.flat[elements], np.asarray(budget.whole()).flat[elements]
        is_sure = ~self.witness.is_open(label).flat[elements] & (np.abs(own - wanted) < whole / 2)
        return np.where(is_sure, own, wanted), np.where(is_sure, whole, allowed)

    def _by_witness(self, label: str, got: np.ndarray) -> tuple[list[SlopeTest], np.ndarray]:
        """Its test, if it has one, and which elements are left to the differences."""
        witness, every = self.witness, np.ones(got.shape, bool)
        if not witness.is_confirmed(label) or (is_open := witness.is_open(label) | ~np.isfinite(got)).all():
            return [], every
        expected, budget = witness.expected(label, is_open), witness.budget(label, self.precision)
        comparison = expected.compare(got, budget)
        if comparison.worst <= 1 and expected.why_blind(comparison, budget):
            self._blind.add(label)
            return [], every
        if comparison.worst > 1 and not self._is_borne_out(label, got, comparison):
            return [], every
        return [SlopeTest(label, comparison, np.arange(got.size))], np.asarray(is_open)

    def _is_borne_out(self, label: str, got: np.ndarray, comparison: Comparison) -> bool:
        """An element at which differences do not side with the witness is struck from the comparison."""
        share = comparison.share = np.array(comparison.share)
        for element in np.argsort(-share, None)[: np.clip(np.count_nonzero(share > 1), 1, _MOST_PROBED)]:
            if self.witness.is_borne_out(label, element, got):
                return True
            share.flat[element] = 0
        return False

    def _by_parts(
        self, label: str, got: np.ndarray, suspects: np.ndarray, is_left: np.ndarray
    ) -> Iterator[SlopeTest]:
        for heading in headings(self.objective.point[label]):
            run = partial(
                Differences.tests,
                label=label,
                got=part_along(heading, got),
                suspects=suspects,
                is_left=is_left,
            )
            for test in self._by_differences(run, heading):
                test.part = ("real" if heading == REAL else "imaginary") if np.iscomplexobj(got) else ""
                yield test

    def _by_differences(
        self, run: Callable[[Differences], Iterator[SlopeTest]], heading: complex = REAL
    ) -> list[SlopeTest]:
        """Samples of a sound kernel's errors are drawn only if it takes them to pass."""
        tests = list(run(Differences(self.objective, self._leeway, heading)))
        if not (_any_fails(tests) and self.witness.clean):
            return tests
        sampled = run(self._sampled_differences(heading))
        return [test for test in sampled if test.comparison.worst > 1 or test.label not in self._blind]

    def _sampled_differences(self, heading: complex) -> Differences:
        @cache
        def deviation(label: str) -> np.ndarray:
            """None at a kink, where noise would allow any slope."""
            allowed = np.nan_to_num(self.witness.budget(label, self.precision).whole(), posinf=0)
            return np.where(self.witness.kinks.get(label, False), 0.0, allowed / SAFETY)

        leeway = self._leeway._replace(deviation=deviation if self.witness.clean else None)
        return Differences(self.objective, leeway, heading)


def _floor(objective: Objective, label: str) -> np.ndarray:
    return floor_by_element(objective, label, objective.oracle.facts.assumed_grad_floor(label))


def _any_fails(tests: list[SlopeTest]) -> bool:
    return any(test.comparison.worst > 1 for test in tests)
