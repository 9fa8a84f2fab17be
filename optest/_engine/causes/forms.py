"""The form of a call: the rank of `...`, and the entry of the spec that says how its shapes fit together."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from optest._cases.recipe import ABSENT
from optest._cases.space import Extents, Level, Space
from optest._engine.causes.axes import along_axis, axes_in
from optest._engine.causes.choices import Choice, Points, Reading
from optest._engine.causes.points import Point, shapes_at
from optest._engine.causes.rules import Clause
from optest._spec.model import LEADING, CaseSpec

_LEADING_COUNTS = (1, 2, 3, 0, 4)  # Commonest first.


class Rank(Choice):
    def plain(self, point: Point) -> Point | None:
        return with_leading(point, 1)

    def variants(self, point: Point) -> Iterator[Point | None]:
        """An axis that is counted from the front may come to name another length: a second change."""
        along = along_axis(point)
        for count, new in product(_LEADING_COUNTS, (2, 1)):
            other = with_leading(point, count, new)
            yield other if other and (not along or along.read(other) == along.read(point)) else None

    def clauses(self, failing: Points, passing: Points) -> list[Clause]:
        failed, passed = sorted(self.values(failing)), self.values(passing)
        if len(failed) > 1 and max(passed) < failed[0]:
            return [self.among(list(range(failed[0])), negated=True, words=f"> {failed[0] - 1}")]
        if len(failed) > 1 and min(passed) > failed[-1]:
            return [self.among(list(range(failed[-1] + 1)), words=f"< {failed[-1] + 1}")]
        return super().clauses(failing, passing)


class Entry(Choice):
    """A pass in a special entry shows little, so there is a clause only if the most general one passes."""

    def plain(self, point: Point) -> Point | None:
        general = next(iter(point.space.spec.free_cases), point.space.entry)
        return point if general is point.space.entry else in_entry(point, general)

    def variants(self, point: Point) -> Iterator[Point | None]:
        others = (
            in_entry(point, entry) for entry in point.space.spec.cases if entry is not point.space.entry
        )
        return (other for other in others if other and other.is_empty == point.is_empty)

    def toward(self, point: Point, other: Point) -> Iterator[Point | None]:
        return iter(())

    def readings(self, point: Point) -> Iterator[Reading]:
        def is_broadcast(other: Point) -> bool:
            return len({shape for shapes in other.recipe.shapes.values() for shape in shapes}) > 1

        if point.is_empty:
            yield "an input is empty", "no input is empty", lambda other: other.is_empty
            return
        if point.space.spec.elementwise:
            yield "the shapes differ", "the shapes are equal", is_broadcast
        for name, shapes in point.recipe.shapes.items():
            yield _has_rank(name, len(shapes[0]) if shapes else 0)

    def clauses(self, failing: Points, passing: Points) -> list[Clause]:
        return self.by_reading(failing, passing) or [self.among(self.values(failing))]


def _has_rank(name: str, rank: int) -> Reading:
    def holds(point: Point) -> bool:
        return [len(shape) for shape in point.recipe.shapes.get(name, [])[:1]] == [rank]

    return f"{name}.ndim is {rank}", f"{name}.ndim is not {rank}", holds


RANK = Rank(("", ""), "rank")
ENTRY = Entry(("", ""), "case_name", "the case")


def with_leading(point: Point, count: int, new: int = 2) -> Point | None:
    """With `...` of so many extents, by adding some of the `new` length, or by merging or, if 1, cutting."""
    if (lead := point.extents.get(LEADING)) is None:
        return None
    if new == 1 and count < len(lead):
        return point.sized(point.extents | {LEADING: lead[:count]})
    cut = len(lead) - count + 1
    other = (new,) * (1 - cut) + lead if cut <= 1 else (math.prod(lead[:cut]), *lead[cut:])[:count]
    return point.sized(point.extents | {LEADING: other})


def in_entry(point: Point, entry: CaseSpec) -> Point | None:
    """The same choices in another entry, with shapes as near as it has them."""
    space, recipe = point.calls.space(entry, point.dtype), point.recipe
    row: dict[Any, Any] = {
        factor: level
        for factor, level in point.row.items()
        if level != point.space.levels[factor][0] and (factor in space.levels or level != ABSENT)
    }
    row |= {("attr", name): Level(value) for name, value in recipe.attrs.items()}
    row |= {("layout", name): ABSENT for name in space.tensors if name not in recipe.shapes}
    extents = _least_extents(space, point)
    for axis in 2 * axes_in(space, row, extents):  # Twice, since one axis may hold two extents.
        wanted, now = axis.length(recipe.shapes), axis.length(shapes_at(space, row, extents))
        if wanted is not None and now is not None and not isinstance(axis.handles[0][0], int):
            extents = _in_bounds(space, axis.stepped(extents, math.ceil((wanted - now) / axis.slope)))
    return point.calls.point(entry, point.dtype, row, extents)


def _least_extents(space: Space, point: Point) -> Extents:
    """`...` makes up the rank of the first input that has it."""
    extents: Extents = {name: max(space.bounds(name)[0], 2) for name in space.extents}
    for name, tensors in reversed(space.tensors.items()):
        if tensors and LEADING in (pattern := tensors[0].shape or []):
            rank = len((point.recipe.shapes.get(name) or [()])[0])
            extents[LEADING] = (2,) * (rank + 1 - len(pattern))
    return extents if isinstance(extents.get(LEADING, ()), tuple) else extents | {LEADING: ()}


def _in_bounds(space: Space, extents: Extents) -> Extents:
    def clamped(name: str, length: int) -> int:
        least, most = space.bounds(name)
        return int(min(max(length, least), most))

    return {name: one if name == LEADING else clamped(name, one) for name, one in extents.items()}
