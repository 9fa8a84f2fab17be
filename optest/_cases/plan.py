"""From a spec to few cases that meet all of its goals. The plan never depends on a backend."""

import itertools
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from optest._base.dtypes import DTYPES
from optest._base.yaml_files import FileErrors
from optest._cases.generated import GeneratedCase
from optest._cases.goals import Goal, goals
from optest._cases.growth import quadratic_caps
from optest._cases.recipe import ABSENT, COTANGENT, Recipe
from optest._cases.sizes import LONG, ONES, RANK, SIZE, SMALL, Size, Sizer
from optest._cases.space import VALUES, Factor, Row, Space
from optest._spec.catalogue import BUILTIN_FOLDER
from optest._spec.model import CaseSpec, Spec

_REVEALING_VALUES = ("normal", "same_sign")
_ROOM_FOR_VALUES = 31  # A few elements hold only some of a class's edge values, and which is up to the seed.

Key = frozenset[tuple[Factor, Any]]


def plan(spec: Spec, dtype: str, effort: str, seed: int) -> list[GeneratedCase]:
    """The cases of an op in one dtype, error cases last. Only at deep effort does the seed choose them."""
    names = frozenset(e.name for e in spec.cases + spec.errors if dtype in (e.dtypes or spec.dtypes))
    recipes = _plan(spec, names, DTYPES[dtype].kind, effort, seed if effort == "deep" else 0)
    return [GeneratedCase(recipe, dtype, seed) for recipe in recipes]


def literal_cases(spec: Spec, entry: CaseSpec, dtype: str, seed: int = 0) -> list[GeneratedCase]:
    """An entry as it is written, with its sweep and nothing more."""
    sizer = _started(Space(spec, entry, DTYPES[dtype].kind))
    recipes = _cover(sizer, list(goals(sizer, "quick", False, 0)), set())
    return [GeneratedCase(recipe, dtype, seed) for recipe in recipes]


@lru_cache(maxsize=8)
def _plan(spec: Spec, names: frozenset[str], kind: str, effort: str, seed: int) -> list[Recipe]:
    sizers = [_started(Space(spec, entry, kind)) for entry in spec.cases + spec.errors if entry.name in names]
    sizers.sort(key=_precedence)
    if BUILTIN_FOLDER not in spec.place.file.parents:
        for sizer in sizers:
            sizer.space.caps = quadratic_caps(sizer)
    met: set[Key] = set()
    recipes: dict[tuple[str, str], Recipe] = {}
    for sizer in sizers:
        for recipe in _cover(sizer, list(goals(sizer, effort, sizer is sizers[0], seed)), met):
            recipes.setdefault((recipe.entry.name, recipe.label), recipe)
    return list(recipes.values())


def _precedence(sizer: Sizer) -> tuple[bool, int, int]:
    """Entries with free extents lead, as written; failing those, a literal one of handy size."""
    assert sizer.known
    if sizer.space.extents:
        return sizer.space.is_error, 0, 0
    is_bound = len(sizer.space.levels[VALUES]) == 1
    return sizer.space.is_error, 2 if is_bound else 1, abs(sizer.known.elements.bit_length() - 8)


def _started(space: Space) -> Sizer:
    sizer = Sizer(space)
    if sizer.solve({}, patient=True):
        return sizer
    objection = sizer.objection
    if not any(sizer.solve(row) for row in itertools.islice(_option_rows(space), 200)):
        place = getattr(space.entry.where, "place", None) or space.entry.place
        raise FileErrors([(place, f"case {space.entry.name!r} cannot be made: {objection}")])
    return sizer


def _option_rows(space: Space) -> Iterator[Row]:
    """Rows that move one option, then two, from the defaults."""
    options = [choice for choice in space.choices("layout") if choice[1] == ABSENT] + space.choices("attr")
    for count in (1, 2):
        yield from map(dict, itertools.combinations(options, count))


def _cover(sizer: Sizer, wanted: list[Goal], met: set[Key]) -> Iterator[Recipe]:
    """Greedily: take the first goal not met, and fill its row with choices that meet the most others."""
    pending = {key for goal in wanted if not goal.alone and (key := _key(goal.choices)) not in met}
    pending |= {_key(goal.choices) for goal in wanted if goal.per_entry and not goal.alone}
    for goal in wanted:
        key = _key(goal.choices)
        if goal.alone:
            key |= {(("alone", sizer.space.entry.name if goal.per_entry else ""), None)}
        if key in met if goal.alone else key not in pending:
            continue
        for row in _rows(sizer, goal, pending):
            is_sweep = goal.alone and goal.per_entry and all(kind == "attr" for kind, _ in goal.choices)
            recipe = sizer.solve(row, patient=is_sweep and row is goal.choices and len(row) > 0)
            shown = _shown(row, recipe) if recipe else {}
            if recipe and (goal.choices.items() <= shown.items() or len(goal.choices) > 2):
                covered = {key, *_covered(shown)}
                covered |= {_key(goal.choices) | {(("alone", ""), None)}} if goal.alone else set()
                met |= covered
                pending -= covered
                yield recipe
                break
            if recipe and row is goal.choices:
                break  # The shapes cannot show this layout.


def _rows(sizer: Sizer, goal: Goal, pending: set[Key]) -> Iterator[Row]:
    """Ways to meet a goal, best first."""
    space = sizer.space
    if not goal.alone:
        row = _filled(space, goal, pending)
        if VALUES in row and SIZE not in row and sizer.main_extent:
            yield row | {SIZE: Size(sizer.main_extent, _ROOM_FOR_VALUES)}
        yield row
        yield {factor: row[factor] for factor in row if factor in goal.choices or factor[0] != "attr"}
    yield goal.choices
    # A `where` may tie options together, so that one cannot move alone.
    if space.spec.where is not True or space.entry.where is not True:
        needs_help = not goal.choices or any(f[0] == "attr" or v == ABSENT for f, v in goal.choices.items())
        if needs_help and SIZE not in goal.choices:
            yield from (row | goal.choices for row in itertools.islice(_option_rows(space), 12))


def _filled(space: Space, goal: Goal, pending: set[Key]) -> Row:
    row = dict(goal.choices)
    if row.get(SIZE, SMALL).length > LONG and "same_sign" in space.levels[VALUES][1:]:
        row.setdefault(VALUES, "same_sign")
    hiding = _hiding(row)
    for factor, levels in space.levels.items():
        if factor in row or factor == VALUES or (goal.default_options and factor[0] == "attr"):
            continue
        partners = [choice for choice in row.items() if not hiding or choice[0] in hiding]
        best, most = None, 0
        for level in (level for level in levels[1:] if not (goal.default_options and level == ABSENT)):
            gain = sum(frozenset([(factor, level), other]) in pending for other in partners)
            if not hiding and frozenset([(factor, level)]) in pending:
                gain += 1
            if gain > most:
                best, most = level, gain
        if most:
            row[factor] = best
    return row


def _hiding(row: Row) -> set[Factor]:
    """Choices that can hide the faults of others, as NaN and emptiness do."""
    size = row.get(SIZE, SMALL)
    if size == ONES or (size != SMALL and size.length == 0 and size.extent != RANK):
        return {SIZE}
    return set() if row.get(VALUES, "normal") in _REVEALING_VALUES else {VALUES}


def _shown(row: Row, recipe: Recipe) -> Row:
    def is_shown(factor: Factor, level: Any) -> bool:
        if factor == ("layout", COTANGENT) and level == "channels_last":
            return any(len(shape) == 4 for shapes in recipe.shapes.values() for shape in shapes)
        return factor[0] != "layout" or factor[1] in recipe.layouts

    return {factor: level for factor, level in row.items() if is_shown(factor, level)}


def _covered(row: Row) -> Iterator[Key]:
    hiding = _hiding(row)
    for count in (1, 2):
        for choices in itertools.combinations(row.items(), count):
            if not hiding or any(factor in hiding for factor, _ in choices):
                yield frozenset(choices)


def _key(choices: Row) -> Key:
    return frozenset(choices.items())
