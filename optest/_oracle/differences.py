"""Judging a gradient by finite differences alone, where there is no witness or it has no one value."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from optest._base.dtypes import NARROW_FLOATS
from optest._cases.recipe import PLAIN_VALUES
from optest._oracle.expected import Comparison
from optest._oracle.lines import REAL, STRIDES, Directions, Lines, Point, Pointwise, Probes, root_mean_square
from optest._oracle.objective import Objective
from optest._oracle.slope_budget import Leeway, compare_slopes, factor_excess, shares
from optest._oracle.slopes import Slopes, first_guess, refinements
from optest._trace.arithmetic import SAFETY

_TIED_VALUES = ("ties", "constant", "zeros", "zero_one", "halves", "integers")
_FEWEST_FOR_FACTOR = 64
_LARGE = 4096  # Elements, past which a case gets fewer lines.
_EXHAUSTIVE = 96  # Elements, up to which all are probed to explain a failure or check a caller's own arrays.


@dataclass
class SlopeTest:
    """A comparison of some elements of one gradient, or of the slope along directions."""

    label: str
    comparison: Comparison
    elements: np.ndarray | None = None  # Flat positions; None along directions.
    is_at_ties: bool = False
    part: str = ""  # That was compared, of a complex gradient.

    @property
    def judged(self) -> bool:
        return not np.isnan(self.comparison.wanted).all()


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, 0.0)


def _scrambled(values: np.ndarray) -> np.ndarray:
    """Anything in [-1, 1] that equal values share and others hardly do."""
    return np.nan_to_num(np.sin(values.astype(np.float32))).astype(float)


class Differences:
    def __init__(self, objective: Objective, leeway: Leeway, heading: complex = REAL) -> None:
        """Of a complex gradient, it is given the one part that belongs to its heading."""
        self.objective, self.case, self.leeway, self.heading = objective, objective.case, leeway, heading
        self.is_thorough = self.case.is_alone
        # Lines and their first guesses do not depend on the backend, so they are kept with the oracle.
        self._kept: dict[Any, tuple[Any, Slopes]] = objective.oracle.shared.setdefault(
            (objective, heading), {}
        )

    def tie_tests(self, gradients: Mapping[str, np.ndarray]) -> Iterator[SlopeTest]:
        has_ties = self.is_thorough or self.case.values in _TIED_VALUES
        fewest = 2 if self.case.spec.elementwise else 1  # There, one input cannot tie with itself.
        is_ordered = not any(map(np.iscomplexobj, self.objective.point.values()))
        if has_ties and is_ordered and len(gradients) >= fewest:
            yield self._at_ties(gradients)

    def table(self, label: str, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numeric gradient at some flat positions, NaN where there is none, and its whole budget."""
        if self.case.spec.elementwise:
            lines: Lines = Pointwise(self.objective, label, self.heading).only(elements)
            is_lost = lines.along(self.objective.is_lost).any(axis=1)
        else:
            lines, is_lost = (
                Probes(self.objective, label, elements, self.heading),
                np.bool(self.objective.any_lost),
            )
        *_, slopes = refinements(lines)
        return np.where(is_lost, np.nan, slopes.value), shares(lines, slopes, slopes.value, self.leeway)[0]

    def tests(
        self, label: str, got: np.ndarray, suspects: np.ndarray, is_left: np.ndarray
    ) -> Iterator[SlopeTest]:
        """`suspects` holds flat positions worth a probe. A witness has judged those not `is_left`."""
        if self.case.spec.elementwise:
            yield self._every_element(label, got, is_left)
            return
        probed = self._with_neighbours(self._probe(label, got, self._spots(label, got, suspects)), got)
        yield probed
        if len(probed.comparison.got) < got.size:
            yield self._whole(label, got)

    def factor_tests(self, label: str, got: np.ndarray) -> Iterator[SlopeTest]:
        """Along the gradient itself a common factor shows in full, while rounding averages out."""
        rounding, values = self.leeway.arithmetic, _finite(got)
        is_ordinary = self.case.values in (PLAIN_VALUES, "same_sign") and not self.objective.any_lost
        is_telling = got.size >= _FEWEST_FOR_FACTOR and values.any() and not np.iscomplexobj(got)
        if not (rounding.is_narrow and is_ordinary and is_telling):
            return
        lines = Directions(self.objective, [{label: values / np.abs(values).max()}], [1.0])
        terms, excess = lines.weighted({label: values}), None
        for slopes in refinements(lines):
            excess = factor_excess(lines, slopes, terms, self.leeway)
            if excess is None or excess.share <= 1:
                return
        if excess:
            yield SlopeTest(label, Comparison(terms.sum(axis=1), slopes.value, 0, np.zeros(1), [excess]))

    def _every_element(self, label: str, got: np.ndarray, is_left: np.ndarray) -> SlopeTest:
        lines, guess = self._lines(
            ("pointwise", label), lambda: Pointwise(self.objective, label, self.heading)
        )
        is_excused = lines.along(self.objective.is_lost).any(axis=1) | ~is_left.reshape(-1)
        comparison = compare_slopes(lines, guess, got.reshape(-1), self.leeway, excused=is_excused)
        return SlopeTest(label, comparison, np.arange(got.size))

    def _spots(self, label: str, got: np.ndarray, suspects: np.ndarray) -> np.ndarray:
        # Directions barely see one wrong element of a half type, so probe all of a short plain vector.
        is_plain = self.case.is_zero_mean and not self.case.layouts
        is_half_vector = is_plain and self.case.dtype in NARROW_FLOATS and got.shape[-1:] > (8,)
        if got.size <= (_EXHAUSTIVE if self.is_thorough or is_half_vector else 4):
            return np.arange(got.size)
        non_finite = np.flatnonzero(~np.isfinite(got))
        return np.array(sorted({0, got.size - 1, *suspects, *non_finite[:: max(1, len(non_finite) // 4)]}))

    def _probe(self, label: str, got: np.ndarray, elements: np.ndarray) -> SlopeTest:
        key = "probes", label, *elements
        lines, guess = self._lines(key, lambda: Probes(self.objective, label, elements, self.heading))
        values = got.flat[elements]
        is_excused = ~np.isfinite(self.objective.point[label].flat[elements])
        is_excused |= ~np.isfinite(values) & (self.objective.any_lost or not self.case.is_finite)
        comparison = compare_slopes(lines, guess, values, self.leeway, excused=is_excused)
        return SlopeTest(label, comparison, elements)

    def _with_neighbours(self, test: SlopeTest, got: np.ndarray) -> SlopeTest:
        """For a failure in a small gradient, all of it, so that the report can show the pattern."""
        is_plain = self.case.values == PLAIN_VALUES
        if is_plain and test.comparison.worst > 1 and len(test.comparison.got) < got.size <= _EXHAUSTIVE:
            every = self._probe(test.label, got, np.arange(got.size))
            return every if every.comparison.worst > 1 else test
        return test

    def _whole(self, label: str, got: np.ndarray) -> SlopeTest:
        usable = np.isfinite(got) & np.isfinite(self.objective.point[label])
        key = ("directions", label, usable.all() or usable.tobytes())
        lines, guess = self._lines(key, lambda: self._random_directions(label, usable))
        test = self._along(lines, guess, {label: got})
        if test.comparison.worst > 1:
            located = self._probe(label, got, self._bisect(lines, got, int(test.comparison.share.argmax())))
            return self._with_neighbours(located, got) if located.comparison.worst > 1 else test
        return test

    def _random_directions(self, label: str, usable: np.ndarray) -> Directions:
        rng, array = self.case.rng(f"directions {label}"), self.objective.point[label]
        count = 4 if self.is_thorough else 1 if max(array.size, self.objective.values.size) > _LARGE else 2
        draws = np.frombuffer(rng.bytes(count * array.size), np.uint8).reshape(count, *array.shape)
        parts = STRIDES.take(draws) * usable
        typical = root_mean_square(array)
        if count > 1 and self.case.values in ("wide", "large"):
            parts[-1] *= np.abs(array) / np.abs(array).max()  # In proportion, so that none crosses zero.
        return Directions(
            self.objective, [{label: part} for part in parts], [1.0, typical], heading=self.heading
        )

    def _at_ties(self, gradients: Mapping[str, np.ndarray]) -> SlopeTest:
        """Equal values move together, so every valid way to share a cotangent among them has one slope."""

        def build() -> Directions:
            phase, point = self.case.rng("ties").uniform(0, 6), self.objective.point
            typical = max(root_mean_square(point[label]) for label in gradients)
            parts = {label: _scrambled(point[label] * (37 / typical) + phase) for label in gradients}
            return Directions(self.objective, [parts], [1.0, typical], is_coherent=True)

        lines, guess = self._lines(("ties", *gradients), build)
        is_finite = all(np.isfinite(got).all() for got in gradients.values())
        test = self._along(lines, guess, gradients, excused=not is_finite)
        # An op such as var ignores a common shift, so this line's budget has no room for any rounding.
        if test.comparison.worst > 1 and self._may_be_rounding(lines, test.comparison):
            test = self._along(lines, guess, gradients, excused=True)
        test.is_at_ties = True
        return test

    def _may_be_rounding(self, together: Directions, comparison: Comparison) -> bool:
        """Where equal values move apart with no kink, they have no cotangent to share out.

        Where there is one, as in std, a slope of 0 is what is left of terms as large as the kink.
        """
        rng = self.case.rng("parted ties")
        parts = {label: rng.choice(STRIDES, part.shape) for label, part in together.directions[0].items()}
        apart = next(refinements(Directions(self.objective, [parts], list(together.scales[:, 0]))))
        rounding, terms = self.leeway.arithmetic, self.objective.oracle.facts.grad_terms(together.label)
        reach = SAFETY * (rounding.unit + rounding.accumulation(terms, False))
        is_residue = np.abs(comparison.got) <= reach * apart.kink
        return bool(
            np.all(np.isfinite(apart.value) & (apart.is_smooth | (is_residue & (comparison.wanted == 0))))
        )

    def _along(
        self, lines: Directions, guess: Slopes, gradients: Mapping[str, np.ndarray], excused: bool = False
    ) -> SlopeTest:
        terms = lines.weighted({label: _finite(got) for label, got in gradients.items()})
        slope, norm = terms.sum(axis=1), lines.norm(terms)
        return SlopeTest(lines.label, compare_slopes(lines, guess, slope, self.leeway, norm, excused))

    def _bisect(self, lines: Directions, got: np.ndarray, line: int) -> np.ndarray:
        """A few elements that carry the disagreement along a direction."""
        direction, low, high = lines.directions[line][lines.label], 0, got.size
        positions, finite = np.arange(got.size).reshape(got.shape), _finite(got)
        while high - low > 2:
            ends = (low, (low + high) // 2, high)
            halves = [direction * ((ends[i] <= positions) & (positions < ends[i + 1])) for i in (0, 1)]
            ways: list[Point] = [{lines.label: half} for half in halves]
            parts = Directions(self.objective, ways, [lines.scales[0, 0]], heading=self.heading)
            gaps = np.abs(first_guess(parts).value - parts.weighted({lines.label: finite}).sum(axis=1))
            worse = int(gaps.argmax())
            low, high = ends[worse], ends[worse + 1]
        return np.arange(low, high)

    def _lines(self, key: Any, build: Callable[[], Any]) -> tuple[Any, Slopes]:
        if key not in self._kept:
            lines = build()
            self._kept[key] = lines, first_guess(lines)
        return self._kept[key]
