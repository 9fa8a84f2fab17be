"""Moving a call, one extent or option at a time, until it meets a kernel's condition."""

import itertools
import math
import random
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from optest._base.errors import SpecFault
from optest._cases.outlines import call_scope
from optest._cases.recipe import ABSENT
from optest._cases.space import Extents, Invalid, Row, Space
from optest._spec.conditions import Clause, Junction, Scope
from optest._spec.model import LEADING

_POWERS = [2**bits for bits in range(21)]
_MOST_LEADING = 4
_SHORT = 8
_MOST_TRIED = 24  # Lengths for one move.

Axis = tuple[Any, int | None]  # An extent or a literal; in `...`, with a position.


class Point(NamedTuple):
    row: Row
    extents: Extents

    def length(self, axis: Axis) -> int:
        name, position = axis
        return int(({name: name} | self.extents)[name] if position is None else self.extents[name][position])

    def with_length(self, axis: Axis, length: int) -> "Point":
        name, position = axis
        if position is None:
            return Point(self.row, self.extents | {name: length})
        lead = self.extents[name]
        return Point(self.row, self.extents | {name: (*lead[:position], length, *lead[position + 1 :])})


class Repair:
    def __init__(self, space: Space, condition: Junction) -> None:
        self.space, self.condition = space, condition
        self._scopes: dict[Any, Scope] = {}
        self._mending: dict[Any, list[int]] = {}

    def mended(self, point: Point, prized: Collection[Any], variety: int) -> Point | None:
        """Near the point, and with its row's choices. `prized` extents move only if no other will do.

        A short extent takes one of the `variety` shortest lengths that help, so that unequal ones stay so.
        """
        spent: set[Any] = set()  # What has made a move that gained nothing. Each may do so once.
        rng = random.Random(repr(point))
        while failing := self.condition.failing(self.scope(point)):
            now, detour = self.condition.misses(self.scope(point)), None
            for what, others in self._moves(point, failing, prized):
                is_short = what in self.axes(point) and point.length(what) < _SHORT
                helpful, sideways = self._sorted_out(others, failing, now, variety if is_short else 1)
                if helpful:
                    point = _least_alike(helpful, rng)
                    break
                if sideways and not detour and what not in spent:
                    detour = what, sideways
            else:
                if not detour:
                    return None
                spent.add(detour[0])
                point = detour[1]
        return point

    def misses(self, point: Point) -> float:
        """Infinite where the spec allows no such call."""
        try:
            recipe = self.space.recipe(*point)
        except Invalid:
            return math.inf
        return self.condition.misses(call_scope(self.space.spec, recipe.shapes, recipe.attrs))

    def scope(self, point: Point) -> Scope:
        options = [choice for choice in point.row.items() if choice[0][0] == "attr" or choice[1] == ABSENT]
        if (key := frozenset([*options, *point.extents.items()])) not in self._scopes:
            try:
                attrs, shapes = self.space.resolve(point.row, dict(point.extents))
                self._scopes[key] = call_scope(self.space.spec, shapes, attrs)
            except (SpecFault, ValueError, Invalid):
                self._scopes[key] = {}
        return self._scopes[key]

    def axes(self, point: Point) -> list[Axis]:
        lead = [(LEADING, position) for position in reversed(range(len(point.extents.get(LEADING, ()))))]
        named = [(name, None) for name in self.space.extents if name != LEADING]
        return [*named, *lead, *((number, None) for number in self.space.literals)]

    def limits(self, point: Point, axis: Axis, clause: Clause) -> list[int]:
        """The lengths at which the clause holds, and one more or one less would not."""
        lengths = self._lengths(point, axis, self._slopes(point, axis, clause), _around(clause.bounds))
        holds = {one: not clause.misses(self.scope(point.with_length(axis, one))) for one in lengths}
        return [
            one for one in holds if holds[one] and not (holds.get(one - 1, True) and holds.get(one + 1, True))
        ]

    def _mending_lengths(self, point: Point, axis: Axis, clause: Clause) -> list[int]:
        """They follow from what the clause reads and how the axis moves that, so most are known already."""
        if not (slopes := self._slopes(point, axis, clause)):
            return []
        scope = self.scope(point)
        numbers, now = clause.numbers(scope), clause.misses(scope)
        key = clause, axis, point.length(axis), *numbers.items(), *slopes
        if key not in self._mending:
            targets = {
                one for value, _ in slopes for one in _targets(value, [*clause.bounds, *numbers.values()])
            }
            lengths = self._lengths(point, axis, slopes, targets)
            self._mending[key] = [
                one for one in lengths if clause.misses(self.scope(point.with_length(axis, one))) < now
            ]
        return self._mending[key]

    def _slopes(self, point: Point, axis: Axis, clause: Clause) -> list[tuple[float, float]]:
        """Each number that the clause reads and that grows with the axis, and how fast."""
        now = point.length(axis)
        step = 1 if self.scope(point.with_length(axis, now + 1)) else max(now, 1)
        before, after = (clause.numbers(self.scope(point.with_length(axis, now + one))) for one in (0, step))
        return [
            (value, (after[term] - value) / step)
            for term, value in before.items()
            if after.get(term, value) > value
        ]

    def _lengths(
        self, point: Point, axis: Axis, slopes: list[tuple[float, float]], targets: Iterable[float]
    ) -> list[int]:
        exact = [point.length(axis) + (one - value) / slope for one in targets for value, slope in slopes]
        least, most = self.space.bounds(axis[0])
        whole = {rounded(one) for one in exact if math.isfinite(one) for rounded in (math.floor, math.ceil)}
        return sorted(length for length in whole if max(least, 1) <= length <= most)

    def _sorted_out(
        self, others: Iterable[Point], failing: list[Clause], now: int, wanted: int
    ) -> tuple[list[Point], Point | None]:
        """The first few that help, and one that mends as much as it breaks: the next move may mend that."""
        helpful, sideways = [], None
        for other in itertools.islice(others, _MOST_TRIED):
            if (misses := self.misses(other)) < now:
                helpful.append(other)
            elif misses == now and not (sideways or all(one.misses(self.scope(other)) for one in failing)):
                sideways = other
            if len(helpful) == wanted:
                break
        return helpful, sideways

    def _moves(
        self, point: Point, failing: list[Clause], prized: Collection[Any]
    ) -> Iterator[tuple[Any, Iterable[Point]]]:
        """What can move, with the points that it may move to."""
        leads = _ranks(point.extents[LEADING]) if LEADING in point.extents else []
        ranks = [Point(point.row, point.extents | {LEADING: lead}) for lead in leads]
        if any(clause.is_about_rank for clause in failing):
            yield LEADING, ranks
        for axis in sorted(self.axes(point), key=lambda one: one[0] in prized):
            lengths = {one for clause in failing for one in self._mending_lengths(point, axis, clause)}
            yield axis, (point.with_length(axis, one) for one in _by_nearness(lengths, point.length(axis)))
        yield LEADING, ranks
        for factor, levels in self.space.offered.items():
            if factor not in point.row and factor[0] in ("attr", "layout"):
                others = [level for level in levels[1:] if factor[0] == "attr" or level == ABSENT]
                yield factor, (Point(point.row | {factor: level}, point.extents) for level in others)


def _by_nearness(lengths: Iterable[int], now: int) -> list[int]:
    """Longer ones first: a length just past a threshold must stay past it."""
    reach = max(4 * now, 1024)
    return sorted(lengths, key=lambda one: (not now <= one <= reach, abs(math.log(one / max(now, 1)))))


def _least_alike(others: list[Point], rng: random.Random) -> Point:
    """Any of those whose extents differ most among themselves."""
    return max(rng.sample(others, len(others)), key=lambda other: len(set(other.extents.values())))


def _around(numbers: list[float]) -> list[float]:
    return [number + step for number in numbers for step in (-1, 0, 1)]


def _targets(value: float, numbers: list[float]) -> set[float]:
    """Numbers in the condition and their neighbours, their multiples near the value, and powers of two."""
    multiples = [
        (value // number + count) * number
        for number in numbers
        if 1 < number < math.inf
        for count in range(5)
    ]
    return {*_around([value, *numbers]), *multiples, *(value + step for step in range(_SHORT)), *_POWERS}


def _ranks(lead: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The nearest first. Each keeps the longest extents."""
    longest = sorted(range(len(lead)), key=lambda position: -lead[position])
    fewer = [tuple(lead[position] for position in sorted(longest[:rank])) for rank in range(len(lead))]
    more = [(*(2, 3, 2, 2)[:extra], *lead) for extra in range(1, _MOST_LEADING + 1 - len(lead))]
    return sorted([*fewer, *more], key=lambda other: abs(len(other) - len(lead)))
