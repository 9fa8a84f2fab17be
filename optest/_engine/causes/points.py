"""A case as the choices that make it, so that one of them can be changed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from optest._base.dtypes import DTYPES
from optest._base.errors import SpecFault
from optest._cases.domain import Domain
from optest._cases.ids import choices_from
from optest._cases.outlines import Shape
from optest._cases.recipe import Recipe
from optest._cases.space import Extents, Factor, Invalid, Row, Space
from optest._spec.consistency import slug
from optest._spec.model import CaseSpec, Spec


class Calls:
    """The calls of an op that a kernel takes."""

    def __init__(self, spec: Spec, domains: list[Domain], dtypes: list[str]) -> None:
        self.spec, self.domains, self.dtypes = spec, domains, dtypes
        self._entries = {slug(entry.name): entry for entry in spec.cases + spec.errors + spec.bench}
        self._spaces: dict[tuple[str, str], Space] = {}
        self._parsed: dict[tuple[Space, str], tuple[Row, Extents, Recipe]] = {}

    def space(self, entry: CaseSpec, dtype: str) -> Space:
        if (key := (entry.name, DTYPES[dtype].data_kind)) not in self._spaces:
            self._spaces[key] = Space(self.spec, entry, key[1])
        return self._spaces[key]

    def parse(self, case_id: str) -> "Point":
        _, name, dtype, label = [*case_id.split("/", 3), ""][:4]
        space = self.space(self._entries[name], dtype)
        if (space, label) not in self._parsed:
            parts = dict(part.partition("=")[::2] for part in label.split(",") if part)
            self._parsed[space, label] = choices_from(space, parts)
        return Point(self, space, dtype, *self._parsed[space, label])

    def point(self, entry: CaseSpec, dtype: str, row: Row, extents: Extents) -> "Point | None":
        """None unless the spec and the kernel both take it."""
        space = self.space(entry, dtype)
        is_offered = all(f[0] == "attr" or level in space.levels.get(f, ()) for f, level in row.items())
        with suppress(Invalid):
            if is_offered and dtype in (entry.dtypes or self.spec.dtypes):
                recipe = space.recipe(row, extents)
                if any(domain.takes(self.spec, recipe.shapes, recipe.attrs) for domain in self.domains):
                    return Point(self, space, dtype, row, extents, recipe)
        return None


@dataclass(frozen=True, eq=False)
class Point:
    calls: Calls
    space: Space
    dtype: str
    row: Row
    extents: Extents
    recipe: Recipe

    @cached_property
    def key(self) -> tuple[str, str]:
        """An id alone does not show a default that stands in for what an entry fixes."""
        return self.recipe.id(self.dtype), repr(self.recipe.attrs)

    @property
    def is_empty(self) -> bool:
        return any(0 in shape for shapes in self.recipe.shapes.values() for shape in shapes)

    def choosing(self, factor: Factor, level: Any) -> "Point | None":
        other = self.calls.point(self.space.entry, self.dtype, self.row | {factor: level}, self.extents)
        return other if other and _shows_layouts(other) else None

    def sized(self, extents: Extents) -> "Point | None":
        other = self.calls.point(self.space.entry, self.dtype, self.row, extents)
        return other if other and _shows_layouts(other) else None

    def in_dtype(self, dtype: str) -> "Point | None":
        row = {factor: level for factor, level in self.row.items() if level != self.space.levels[factor][0]}
        return self.calls.point(self.space.entry, dtype, row, self.extents)


def _shows_layouts(point: Point) -> bool:
    """A shape that cannot show a layout drops it, which would be a second change."""
    views = [name for (kind, name), level in point.row.items() if kind == "layout" and level != "contiguous"]
    return all(name in point.recipe.layouts for name in views)


def shapes_at(space: Space, row: Row, extents: Extents) -> dict[str, list[Shape]]:
    """Whether or not they make a valid call."""
    with suppress(SpecFault, ValueError, Invalid):
        return space.resolve(row, dict(extents))[1]
    return {}
