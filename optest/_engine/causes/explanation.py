"""Sharing out the failures of one symptom among causes."""

from collections.abc import Iterator
from typing import NamedTuple

from optest._base.result import Result
from optest._engine.causes.forms import ENTRY
from optest._engine.causes.points import Calls, Point
from optest._engine.causes.rules import Rule
from optest._engine.causes.ways import Way, ways_to_fail
from optest._engine.run import Run
from optest._results.findings import Cause, manner_of

_MOST_WAYS = 4  # Of one finding. Past it, what they share is said.


class Explanation(NamedTuple):
    results: list[Result]
    cause: Cause
    example: Result | None = None


def explanations(
    run: Run, calls: Calls, failed: list[Result], passed: list[Result], deadline: float
) -> Iterator[Explanation]:
    points = {result.case: calls.parse(result.case) for result in failed}
    if points[failed[0].case].recipe.is_error:  # Each is a call of its own, that cannot be varied.
        words = ENTRY.among(ENTRY.values(list(points.values()))).words
        yield Explanation(failed, Cause([[words]], [ENTRY.name], is_only=True))
        return
    passes = sorted((calls.parse(result.case) for result in passed), key=lambda point: point.recipe.elements)
    ways, doubt = ways_to_fail(run, failed, points, passes, deadline)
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
    for manner in dict.fromkeys(map(manner_of, left)):
        yield Explanation([result for result in left if manner_of(result) == manner], Cause(doubt=doubt))


def _without_redundant(ways: list[Way], failures: list[Point]) -> list[Way]:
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


def _by_kinship(ways: list[Way]) -> list[list[Way]]:
    groups: list[list[Way]] = []
    for way in ways:
        kin = [group for group in groups if any(way.traits.is_kin(other.traits) for other in group)]
        groups = [group for group in groups if group not in kin]
        groups.append([*(one for own in kin for one in own), way])
    return sorted(groups, key=lambda group: ways.index(group[0]))


def _shared(group: list[Way]) -> list[Rule]:
    first = group[0].rule
    shared = [clause for clause in first if all(clause.words in way.rule.words for way in group)]
    return [Rule({"": shared})] if shared else [way.rule for way in group]
