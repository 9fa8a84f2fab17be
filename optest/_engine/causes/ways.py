"""The ways in which a kernel fails. Failures that one does not explain start the next inquiry."""

from dataclasses import dataclass, field
from typing import Any

from optest._base.result import Result
from optest._engine.causes.choices import DATA
from optest._engine.causes.example import smallest_failure
from optest._engine.causes.inquiry import Inquiry
from optest._engine.causes.kinship import Traits
from optest._engine.causes.lab import GROSS, Lab, OutOfTime
from optest._engine.causes.points import Point
from optest._engine.causes.rules import Rule
from optest._engine.causes.sizes import ROUGHLY
from optest._engine.run import Run
from optest._results.findings import complexity, manner_of

_MOST_INQUIRIES, _MOST_FRUITLESS = 8, 3
_MOST_DOUBTS_EACH = 8  # Passes inside a rule, for each failure. With more, thin evidence is no cause.
_CUT_SHORT = "time ran out before the experiments ended"
_NOT_AGAIN = "it did not fail again, so it may depend on earlier calls, or on chance"
_NO_TURN = "no one change to a failing case made it pass"


@dataclass(eq=False)
class Way:
    """One way to fail."""

    rule: Rule
    traits: Traits
    example: Result | None
    has_leak: bool
    is_faint: bool  # It shows by chance, or in few of the cases that meet its rule.
    doubt: str | None
    echoes: list[Rule] = field(default_factory=list)

    def covers(self, point: Point) -> bool:
        return any(rule.holds(point) for rule in (self.rule, *self.echoes))

    def is_echoed_by(self, other: "Way", failures: list[Point]) -> bool:
        """Values that one class of data is full of turn up now and then in the others."""
        own = [point for point in failures if other.rule.holds(point)]
        is_alike = self.traits.manner == other.traits.manner and DATA.name in self.rule.clauses
        is_faint = other.is_faint and other.traits.is_finite
        return is_faint and is_alike and all(self.rule.holds(point, but=DATA.name) for point in own)


def ways_to_fail(
    run: Run, failed: list[Result], points: dict[str, Point], passes: list[Point], deadline: float
) -> tuple[list[Way], str]:
    """Also why the failures that are left over have none."""
    ways: list[Way] = []
    left, doubt, fruitless = sorted(failed, key=_promise), "there are too many kinds of failure", 0
    while left and len(ways) < _MOST_INQUIRIES and fruitless < _MOST_FRUITLESS:
        start = left[0]
        lab = Lab(run, start, points[start.case], [way.rule for way in ways], deadline)
        alike = [points[result.case] for result in left if manner_of(result) == manner_of(start)]
        found = _way(Inquiry(lab, points[start.case], passes, alike))
        if isinstance(found, Way) and any(found.rule.holds(points[result.case]) for result in left):
            ways.append(found)
            left = [result for result in left if not found.rule.holds(points[result.case])]
        else:
            left, doubt, fruitless = left[1:], found if isinstance(found, str) else _NO_TURN, fruitless + 1
        if _CUT_SHORT in (found, getattr(found, "doubt", None)):
            return ways, _CUT_SHORT
    return ways, doubt


def _promise(result: Result) -> tuple[Any, ...]:
    """Least for a failure that is gross, small and plain, in that order."""
    is_decoy, *rest = complexity(result)
    return is_decoy, -min(result.outcome.size, GROSS), *rest


def _way(inquiry: Inquiry) -> Way | str:
    """Or why none was found."""
    lab, doubt = inquiry.lab, None
    try:
        if not lab.fails(inquiry.base, carefully=True):
            return _NOT_AGAIN
        inquiry.carry_out()
    except OutOfTime:
        doubt = _CUT_SHORT
    doubts = sum(1 for _ in inquiry.doubts(inquiry.passed))
    inside = sum(inquiry.rule.holds(point) for point in inquiry.failed)
    fresh_passes, fresh_failures = inquiry.fresh.count(False), inquiry.fresh.count(True)
    is_partial = fresh_passes > fresh_failures or (doubts > inside and not lab.is_chancy)
    is_thin = inside <= 2 or not (inquiry.rule.words[1:] or lab.is_chancy)
    is_unproven = not inquiry.rule.words and (is_partial or (doubt and 2 * doubts > inside))
    if is_unproven or (is_thin and doubts > _MOST_DOUBTS_EACH * inside):
        return doubt or _NO_TURN
    if is_partial and not doubt:
        doubt = "what else it needs was not found"
    elif lab.is_chancy and not doubt:
        doubt = "only some draws of the data show it"
    example = smallest_failure(inquiry, lab.failure.dtype)
    is_faint = lab.is_chancy or doubts > 4 * inside or _is_for_luck(inquiry.rule)
    return Way(inquiry.rule, Traits(inquiry), example and example[1], inquiry.has_leak, is_faint, doubt)


def _is_for_luck(rule: Rule) -> bool:
    """Long axes give a rare value its chance, and short ones a rare row, such as one that is all negative."""
    signs = (ROUGHLY, " <") if DATA.name in rule.clauses else (ROUGHLY,)
    return any(sign in words for words in rule.words for sign in signs)
