"""What a survey of one axis is about: that length, a product of several, or its relation to another."""

import operator
from collections.abc import Callable

from optest._engine.causes.axes import AXIS_ATTRS, Axis, Measure, along_axis, axes_of, product_of
from optest._engine.causes.choices import DATA
from optest._engine.causes.lab import Lab
from optest._engine.causes.lengths import Fit, Survey
from optest._engine.causes.points import Point
from optest._engine.causes.rules import Clause, Rule

ROUGHLY = "is about"
_LONG = 16  # A shorter bound that is not sharp is only the chance that some element shows the fault.
# By whether it fails just below another axis's length, at it, and just above.
_RELATIONS: dict[tuple[bool | None, ...], tuple[str, Callable[[int, int], bool]]] = {
    (False, False, True): (">", operator.gt),
    (False, True, True): (">=", operator.ge),
    (True, False, False): ("<", operator.lt),
    (True, True, False): ("<=", operator.le),
    (True, False, True): ("!=", operator.ne),
    (False, True, False): ("=", operator.eq),
}


class SizeStudy:
    def __init__(self, lab: Lab, axis: Axis, base: Point, rule: Rule) -> None:
        self.lab, self.axis, self.rule = lab, axis, rule
        self.others = [other for other in axes_of(base) if other.handles[0] not in axis.handles]
        self.base = self._flattened(base)
        self.survey = Survey(lab, axis, self.base, self._is_fair)

    def clauses(self, hint: int | None) -> list[Clause]:
        fit = self.survey.fit(hint)
        if not (fit and fit.tests()):
            return []
        if not fit.least:
            return fit.clauses(self._along_axis(self.axis.measure, fit) or self.axis.measure)
        if fit.above is not None and not self.lab.always_fails(self.axis.at(self.base, fit.most), 6):
            fit = fit._replace(above=None)  # Length only lowers the chance of data that shows it.
        if related := self._relation(fit) or self._equality(fit):
            return related
        partners = [other for other in self.others if fit.most > 1 and self._multiplies(other, fit)]
        is_product = bool(partners) and self._is_product(partners[0], fit)
        is_sharp = (
            fit.bound is None or fit.is_single or (is_product == bool(partners) and self._is_sharp(fit))
        )
        if not (is_sharp or partners) and (steep := self._from_round_bound(fit)):
            fit, is_sharp = steep, True
        if not is_sharp:
            partners = [other for other in partners if self._can_stand_in(other, fit)]
            is_product = bool(partners)
        measure = product_of([*partners, self.axis], self.base) if is_product else self.axis.measure
        if is_product:
            scale = measure.read(self.base) // self.axis.read(self.base)
            fit = _scaled(fit, scale)
        measure = self._along_axis(measure, fit) or measure
        clauses = fit.clauses(measure)
        if is_sharp:
            return clauses
        is_luck = self.base.space.spec.elementwise and DATA.name in self.rule.clauses  # Of holding the value.
        return ([_blurred(measure, fit.least)] if fit.least > _LONG and not is_luck else []) + clauses[1:]

    def _is_fair(self, point: Point) -> bool:
        return self.rule.holds(point, but=self.axis.name)

    def _fails(self, point: Point | None) -> bool | None:
        return self.lab.fails(point) if point and self._is_fair(point) else None

    def _flattened(self, base: Point) -> Point:
        """With as many elements along this axis alone, so that a bound on their number shows as it is."""
        for other in self.others:
            length, short = other.read(base), other.at(base, 1)
            if short and other.read(short) < length:
                flat = self.axis.at(short, self.axis.read(base) * length // other.read(short))
                base = flat if flat and self._is_fair(flat) and self.lab.always_fails(flat) else base
        return base

    def _relation(self, fit: Fit) -> list[Clause]:
        edges = {fit.least, fit.least - 1, fit.most, fit.most + 1}
        for other in (other for other in self.others if other.read(self.base) in edges):
            length = other.read(self.base) + 5
            moved = [
                other.exactly(self.axis.exactly(self.base, length + step), length) for step in (-1, 0, 1)
            ]
            if relation := _RELATIONS.get(tuple(map(self._fails, moved))):
                sign, compare = relation
                old = other.read(self.base)
                if all(compare(one, old) == fails for one, fails in self.survey.verdicts.items()):
                    return [_comparison([self.axis, other], sign, compare)]
        return []

    def _equality(self, fit: Fit) -> list[Clause]:
        """Three or more axes that must be equal, none of which can move alone."""
        length = fit.least
        equal = [other for other in self.others if other.read(self.base) == length and fit.is_single]
        tied = [other for other in equal if self._fails(other.at(self.base, length + 1)) is False]
        moved: Point | None = self.base
        for axis in (self.axis, *tied):
            moved = axis.exactly(moved, length + 1)
        return [_comparison([self.axis, *tied], "=", operator.eq)] if tied and self._fails(moved) else []

    def _multiplies(self, other: Axis, fit: Fit) -> bool:
        """Whether twice the other axis does what twice this one would."""
        doubled = other.exactly(self.base, 2 * other.read(self.base))
        lengths = sorted({*self.survey.verdicts, fit.least // 2} - {0}, key=lambda one: abs(one - fit.least))
        telling = next((one for one in lengths if fit.holds(one) != fit.holds(2 * one)), None)
        if telling is None:
            return False
        return self._fails(self.axis.exactly(doubled, telling)) == fit.holds(2 * telling)

    def _can_stand_in(self, other: Axis, fit: Fit) -> bool:
        """More rows give an error that grows along them more chances, but are not what makes it grow."""
        return bool(self._fails(other.at(self.axis.at(self.base, 2), 2 * fit.least * other.read(self.base))))

    def _is_product(self, other: Axis, fit: Fit) -> bool:
        doubled, half = other.exactly(self.base, 2 * other.read(self.base)), (fit.bound or 4) // 2
        outcomes = {one: self._fails(self.axis.exactly(doubled, one)) for one in (half, half + 1) if one}
        return all(fails in (None, fit.holds(2 * one)) for one, fails in outcomes.items())

    def _is_sharp(self, fit: Fit) -> bool:
        """Whether most draws fail at the bound and none just under it. Chance makes no such step."""
        under = [length for length in range(max(fit.least - 4, 1), fit.least) if fit.pattern.holds(length)]
        shorter = (self.axis.at(self.base, length) for length in {fit.below, *under})
        fair = (one for one in shorter if one and self.axis.read(one) < fit.least and self._is_fair(one))
        is_sure = self.lab.mostly_fails(self.axis.at(self.base, fit.least))
        return is_sure and not any(self.lab.fails(one, carefully=True) for one in fair)

    def _from_round_bound(self, fit: Fit) -> Fit | None:
        """Where an error starts at a power of two, and takes a few more elements to pass its budget."""
        bound = 1 << (fit.least - 1).bit_length() - 1
        if bound < 4 * _LONG or fit.least > bound + bound // 8:
            return None
        under, over = (self.axis.at(self.base, length) for length in (bound, bound + bound // 4 + 1))
        is_steep = self.lab.passes(under, carefully=True) and self.lab.always_fails(over, 6)
        return fit._replace(below=bound, least=bound + 1) if is_steep else None

    def _along_axis(self, measure: Measure, fit: Fit) -> Measure | None:
        """Where the same shape passes once the op works along a shorter axis of it."""
        along, wide = along_axis(self.base), self.base
        if not along or along.read(wide) != measure.read(wide) or fit.most == 1 or fit.bound == 1:
            return None
        harmless = next((length for length in (2, 3, 8, 16, 64) if not fit.holds(length)), 2)
        for other in self.others[:2]:
            if other.read(wide) == 1 or fit.holds(other.read(wide)):
                wide = other.at(wide, harmless) or wide
        factor = ("attr", next(name for name in AXIS_ATTRS if name in wide.recipe.attrs))
        turned = filter(None, (wide.choosing(factor, level) for level in wide.space.levels[factor]))
        verdicts = [self.lab.fails(one) for one in turned if not fit.holds(along.read(one))]
        return along if False in verdicts and True not in verdicts else None


def _scaled(fit: Fit, scale: int) -> Fit:
    below, above = (one and one * scale for one in (fit.below, fit.above))
    return Fit(fit.pattern, below, fit.least * scale, fit.most * scale, above)


def _blurred(measure: Measure, least: int) -> Clause:
    """An error that grows with length, as a long sum's does, has no edge."""

    def holds(point: Point) -> bool:
        return (measure.read(point) or 0) > max(least // 4, 4)

    return Clause(f"{measure.words} {ROUGHLY} {float(f'{least:.1g}'):.0f} or more", holds, measure.properties)


def _comparison(axes: list[Axis], sign: str, compare: Callable[[int, int], bool]) -> Clause:
    def holds(point: Point) -> bool:
        first, *others = (axis.read(point) for axis in axes)
        return None not in (first, *others) and all(compare(first, other) for other in others)

    names = tuple(axis.name for axis in axes)
    return Clause(f" {sign} ".join(names), holds, names)
