"""Sharing out the failures of one kind among rules. Those that are left over start the next inquiry."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from optest._base.result import Result
from optest._engine.causes.choices import DATA
from optest._engine.causes.example import smallest_failure
from optest._engine.causes.forms import ENTRY
from optest._engine.causes.inquiry import Inquiry
from optest._engine.causes.kinship import Traits
from optest._engine.causes.lab import GROSS, Lab, OutOfTime
from optest._engine.causes.points import Calls, Point
from optest._engine.causes.rules import Rule
from optest._engine.causes.sizes import ROUGHLY
from optest._engine.run import Run
from optest._results.findings import Cause, complexity, manner_of

_MOST_INQUIRIES, _MOST_FRUITLESS = 8, 3
_MOST_DOUBTS_EACH = 8  # Passes inside a rule, for each failure. With more, thin evidence is no cause.
_MOST_WAYS = 4  # Of one finding. Past it, what they share is said.
_CUT_SHORT = "time ran out before the experiments ended"
_NOT_AGAIN = "it did not fail again, so it may depend on earlier calls, or on chance"
_NO_TURN = "no one change to a failing case made it pass"


class Explanation(NamedTuple):
    results: list[Result]
    cause: Cause
    example: Result | None = None


@dataclass(eq=False)
class _Way:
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

    def is_echoed_by(self, other: "_Way", failures: list[Point]) -> bool:
        """Values that one class of data is full of turn up now and then in the others."""
        own = [point for point in failures if other.rule.holds(point)]
        is_alike = self.traits.manner == other.traits.manner and DATA.name in self.rule.clauses
        is_faint = other.is_faint and other.traits.is_finite
        return is_faint and is_alike and all(self.rule.holds(point, but=DATA.name) for point in own)


def explanations(
    run: Run, calls: Calls, failed: list[Result], passed: list[Result], deadline: float
) -> Iterator[Explanation]:
    points = {result.case: calls.parse(result.case) for result in failed}
    if points[failed[0].case].recipe.is_error:  # Each is a call of its own, that cannot be varied.
        words = ENTRY.among(ENTRY.values(list(points.values()))).words
        yield Explanation(failed, Cause([[words]], [ENTRY.name], is_only=True))
        return
    passes = sorted((calls.parse(result.case) for result in passed), key=lambda point: point.recipe.elements)
    ways, doubt = _ways(run, failed, points, passes, deadline)
    ways = _without_redundant(ways, list(points.values()))
    groups, left = _by_kinship(ways), failed
    is_whole = all(any(way.rule.holds(point) for way in ways) for point in points.values())
    for group in groups:
        rules = [way.rule for way in group] if len(group) <= _MOST_WAYS else _shared(group)
        own = [result for result in left if any(way.covers(points[result.case]) for way in group)]
        left = [result for result in left if not any(way.covers(points[result.case]) for way in group)]
        cause = Cause(
            [rule.words for rule in rules],
            list(dict.fromkeys(key for rule in rules for clause in rule for key in clause.properties)),
            sum(any(rule.holds(point) for rule in rules) for point in passes),
            len(groups) == 1 and is_whole and not any(way.has_leak for way in group),
            next((way.doubt for way in group if way.doubt), None),
            sum(not any(way.rule.holds(points[result.case]) for way in group) for result in own),
        )
        if own:
            yield Explanation(own, cause, group[0].example)
    if left:
        yield Explanation(left, Cause(doubt=doubt))


def _ways(
    run: Run, failed: list[Result], points: dict[str, Point], passes: list[Point], deadline: float
) -> tuple[list[_Way], str]:
    """Also why the failures that are left over have none."""
    ways: list[_Way] = []
    left, doubt, fruitless = sorted(failed, key=_promise), "there are too many kinds of failure", 0
    while left and len(ways) < _MOST_INQUIRIES and fruitless < _MOST_FRUITLESS:
        start = left[0]
        lab = Lab(run, start, points[start.case], [way.rule for way in ways], deadline)
        alike = [points[result.case] for result in left if manner_of(result) == manner_of(start)]
        found = _way(Inquiry(lab, points[start.case], passes, alike))
        rest = (
            left[1:] if isinstance(found, str) else [r for r in left if not found.rule.holds(points[r.case])]
        )
        if isinstance(found, str):
            doubt, fruitless = found, _MOST_FRUITLESS if found == _CUT_SHORT else fruitless + 1
        elif len(rest) < len(left):
            ways.append(found)
            doubt, fruitless = (
                (_CUT_SHORT, _MOST_FRUITLESS) if found.doubt == _CUT_SHORT else (doubt, fruitless)
            )
        else:  # It led to a rule that no planned failure meets.
            rest, doubt, fruitless = left[1:], _NO_TURN, fruitless + 1
        left = rest
    return ways, doubt


def _promise(result: Result) -> tuple[Any, ...]:
    """Least for a failure that is gross, small and plain, in that order."""
    is_decoy, *rest = complexity(result)
    return is_decoy, -min(result.outcome.size, GROSS), *rest


def _way(inquiry: Inquiry) -> _Way | str:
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
    is_partial = inquiry.fresh.count(False) > inquiry.fresh.count(True) or (
        doubts > inside and not lab.is_chancy
    )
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
    return _Way(inquiry.rule, Traits(inquiry), example and example[1], inquiry.has_leak, is_faint, doubt)


def _is_for_luck(rule: Rule) -> bool:
    """Long axes give a rare value its chance, and short ones a rare row, such as one that is all negative."""
    signs = (ROUGHLY, " <") if DATA.name in rule.clauses else (ROUGHLY,)
    return any(sign in words for words in rule.words for sign in signs)


def _without_redundant(ways: list[_Way], failures: list[Point]) -> list[_Way]:
    """A later rule may cover all that an earlier, narrower one did."""
    kept = list(ways)
    for way in ways:
        others = [other.rule for other in kept if other is not way and not other.doubt]
        own = [point for point in failures if way.rule.holds(point)]
        if any(all(map(rule.holds, own)) for rule in others):
            kept.remove(way)
        elif first := next((one for one in kept[: kept.index(way)] if one.is_echoed_by(way, failures)), None):
            kept.remove(way)
            first.echoes.append(way.rule)
    return kept


def _by_kinship(ways: list[_Way]) -> list[list[_Way]]:
    groups: list[list[_Way]] = []
    for way in ways:
        kin = [group for group in groups if any(way.traits.is_kin(other.traits) for other in group)]
        groups = [group for group in groups if group not in kin] + [
            [*(one for own in kin for one in own), way]
        ]
    return sorted(groups, key=lambda group: ways.index(group[0]))


def _shared(group: list[_Way]) -> list[Rule]:
    first = group[0].rule
    shared = [clause for clause in first if all(clause.words in way.rule.words for way in group)]
    return [Rule({"": shared})] if shared else [way.rule for way in group]
