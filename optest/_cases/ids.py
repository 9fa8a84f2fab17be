"""From a case id back to its recipe. Any valid case has an id, whether or not a plan holds it."""

from ast import literal_eval
from contextlib import suppress

from optest._base.dtypes import DTYPES
from optest._base.errors import UsageError, unknown
from optest._cases.generated import GeneratedCase, is_answered
from optest._cases.recipe import PLANTED_IN, Recipe, attr_key, extent_key, spell
from optest._cases.space import HOST, INDICES, VALUES, Extents, Invalid, Level, Row, Space
from optest._spec.attrs import coerce_attr
from optest._spec.catalogue import Catalogue
from optest._spec.consistency import slug
from optest._spec.model import LEADING


def parse_id(catalogue: Catalogue, case_id: str, seed: int = 0) -> GeneratedCase:
    """The case that an id spells out."""
    op, name, dtype, label = [*case_id.strip().split("/", 3), "", "", ""][:4]
    try:
        spec = catalogue[op]
        entries = {slug(entry.name): entry for entry in spec.cases + spec.errors + spec.bench}
        if name not in entries:
            raise UsageError(unknown("case name", name, entries))
        if dtype not in (dtypes := entries[name].dtypes or spec.dtypes):
            raise UsageError(unknown("dtype", dtype, dtypes))
        parts = dict(part.partition("=")[::2] for part in label.split(",") if part)
        return GeneratedCase(
            recipe_from(Space(spec, entries[name], DTYPES[dtype].data_kind), parts), dtype, seed
        )
    except (UsageError, Invalid) as error:
        raise UsageError(f"no case has the id {case_id}: {error}") from None


def recipe_from(space: Space, parts: dict[str, str]) -> Recipe:
    return choices_from(space, parts)[2]


def choices_from(space: Space, parts: dict[str, str]) -> tuple[Row, Extents, Recipe]:
    parts = dict(parts)
    names: list[str | int] = [
        *space.extents,
        *(number for number in space.literals if extent_key(number) in parts),
    ]
    extents: Extents = {name: _extent(name, parts.pop(extent_key(name), "")) for name in names}
    factors = {"values": VALUES, PLANTED_IN: HOST, "indices": INDICES}
    factors |= {f"{name}.{kind}": (kind, name) for kind, name in space.levels if kind in ("layout", "dtype")}
    attrs = {attr_key(name): name for name in space.spec.attrs}
    rows: list[Row] = [{}]
    for key, text in parts.items():
        if key in attrs:
            # Values that are expressions show what they come to only once the case is resolved.
            factor = ("attr", attrs[key])
            levels = [level for level in space.levels[factor] if level.names or spell(level.value) == text]
            levels += _unlisted(space, attrs[key], text)
        elif key in factors and factors[key] in space.levels:
            factor = factors[key]
            levels = [level for level in space.levels[factor] if level == text]
        else:
            raise Invalid(unknown("property", key, [*factors, *attrs, *map(extent_key, space.extents)]))
        if not levels:
            raise Invalid(unknown(key, text, [spell(getattr(v, "value", v)) for v in space.levels[factor]]))
        rows = [row | {factor: level} for row in rows for level in levels]
    for row in rows:
        with suppress(Invalid):
            recipe = space.recipe(row, extents)
            spelt = {key: spell(recipe.attrs[name]) for key, name in attrs.items() if key in parts}
            if spelt.items() <= parts.items() and (not recipe.is_beyond_spec or is_answered(recipe)):
                return row, extents, recipe
    raise Invalid("the spec allows no such case")


def _unlisted(space: Space, name: str, text: str) -> list[Level]:
    """A value that a kernel's `where` may have asked for."""
    with suppress(ValueError, SyntaxError):
        value = coerce_attr(space.spec.attrs[name], literal_eval(text.replace("x", ",")))
        return (
            [Level(value)] if space.is_open(name) and Level(value) not in space.levels["attr", name] else []
        )
    return []


def _extent(name: str | int, text: str) -> int | tuple[int, ...]:
    try:
        if name == LEADING:
            return () if text == "empty" else tuple(map(int, text.removesuffix("x").split("x")))
        return int(text)
    except ValueError:
        raise Invalid(f"it must give the extent {extent_key(name)}") from None
