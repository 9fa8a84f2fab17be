"""Choosing extents inside a kernel's `where`: each of the usual cases, moved to one that it takes."""

import ast
import random
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from optest._cases.domain import Domain
from optest._cases.recipe import ABSENT, Recipe
from optest._cases.repair import Point, Repair
from optest._cases.sizes import ONES, SIZE, SMALL, Dims, Size, Sizer
from optest._cases.space import VALUES, Level, Row
from optest._spec.attrs import coerce_attr
from optest._spec.conditions import Clause
from optest._spec.model import LEADING

_USUAL, _MOST, _MOST_IF_PLAIN = 1 << 16, 600_000, 1 << 21  # Elements, once every extent is aligned.
# How many lengths a short extent chooses from, and the longest that it starts at: each way is smaller.
_WAYS = ((4, [8]), (3, [2]), (2, [2]), (3, [1, 2]), (2, [1, 2]), (2, [1]), (1, [1]))


class FittedSizer(Sizer):
    def __init__(self, usual: Sizer, domain: Domain) -> None:
        super().__init__(usual.space)
        self.known, self.repair = usual.known, Repair(usual.space, domain.condition)
        self.anchor: Point | None = None  # The smallest call that was found at first.

    def start(self, rows: list[Row]) -> bool:
        """Whether the kernel takes any call of this entry. Only choices that it takes stay on offer."""
        space = self.space
        for name in filter(space.is_open, space.spec.attrs):
            space.offered["attr", name] = list(
                dict.fromkeys([*space.offered["attr", name], *self._named_levels(name)])
            )
        starts = ((row, Sizer.solve(self, row | size)) for row in rows for size in ({SIZE: ONES}, {}))
        for row, recipe in starts:
            point = recipe and self.repair.mended(Point(row, recipe.extents), (), 1)
            if point and self.is_sound(space.recipe(*point)):
                self.anchor = point
                break
        else:
            return False
        for factor, levels in space.offered.items():
            if factor[0] in ("attr", "layout"):
                kept = [level for level in levels[1:] if self._is_possible({factor: level})]
                space.offered[factor] = [levels[0], *kept]
        return True

    def solve(self, row: Row, patient: bool = False) -> Recipe | None:
        assert self.anchor
        size, least = row.get(SIZE, SMALL), self.space.recipe(*self.anchor).elements
        if not (usual := super().solve(row, patient)):
            return None
        row = {VALUES: usual.values} | row
        prized = [name for name, _ in size.lengths] if isinstance(size, Dims) else [size.extent]
        extents, recipe = usual.extents | usual.resized, None
        rng = random.Random(usual.label)
        for variety, longest in _WAYS:
            start = {
                name: length if name in prized else self._at_most(name, length, rng.choice(longest))
                for name, length in extents.items()
            }
            recipe = self._fitted(Point(row, start), prized, variety) or recipe
            if recipe is None or recipe.elements <= max(_USUAL, usual.elements, least):
                break
        if recipe is None:  # Where the condition ties many things together, the first call shows how.
            recipe = self._fitted(
                Point(self.anchor.row | row, self._fixed(self.anchor.extents, size)), prized, 1
            )
        is_plain = row.keys() <= {SIZE, VALUES} and row[VALUES] in ("normal", "same_sign")
        most = max(_MOST_IF_PLAIN if is_plain else _MOST, 2 * least, 2 * usual.elements)
        if recipe and recipe.elements > most:
            can_halve = size.extent in self.space.extents and size.length > 2
            return self.solve(row | {SIZE: Size(size.extent, size.length // 2 + 1)}) if can_halve else None
        return recipe if recipe and self.is_sound(recipe) else None

    def limits(self) -> Iterator[Size]:
        """The lengths that the condition lists, and those at its bounds."""
        assert self.anchor
        for axis in (axis for axis in self.repair.axes(self.anchor) if axis[0] in self.space.extents):
            for clause in self.repair.condition.clauses:
                yield from (Size(axis[0], length) for length in self.repair.limits(self.anchor, axis, clause))

    def _fitted(self, point: Point, prized: list[Any], variety: int) -> Recipe | None:
        mended = self.repair.mended(point, prized, variety)
        return self.space.recipe(*mended) if mended and not self.repair.misses(mended) else None

    def _at_most(self, name: Any, length: Any, longest: int) -> Any:
        if name == LEADING:
            return tuple(min(one, longest) for one in length)
        return length if isinstance(name, int) else min(length, max(longest, self.space.bounds(name)[0]))

    def _is_possible(self, row: Row) -> bool:
        """Strides are never part of a condition, but presence is."""
        assert self.anchor
        ((factor, level),) = row.items()
        if factor[0] == "layout" and level != ABSENT and self.anchor.row.get(factor) != ABSENT:
            return True
        return not super().solve(row) or self.solve(row) is not None

    def _named_levels(self, name: str) -> Iterator[Level]:
        """The values that the condition lists for an attr, and its bounds if no other value meets them."""
        attr = self.space.spec.attrs[name]
        known = [level.value for level in self.space.levels["attr", name] if not level.names]

        def holds(clause: Clause, value: Any) -> bool:
            return not clause.misses(dict.fromkeys(clause.test.names, value))

        for clause in self.repair.condition.clauses:
            if not (clause.test.names and {name, *attr.alias}.issuperset(clause.test.names)):
                continue
            if isinstance(clause.operator, ast.Eq | ast.In) or not any(holds(clause, one) for one in known):
                numbers = clause.bounds
                neighbours = [number + step for number in numbers if type(number) is int for step in (-1, 1)]
                for value in [*numbers, *neighbours, *clause.tuples]:
                    with suppress(ValueError):
                        if holds(clause, value := coerce_attr(attr, value)):
                            yield Level(value)
