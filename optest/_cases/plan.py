"""From a spec, and the calls that a kernel takes, to few cases that meet all of its goals."""

import itertools
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from optest._base.dtypes import DTYPES
from optest._base.errors import UsageError
from optest._base.layouts import RANKS, applies
from optest._cases.domain import EVERYTHING, Domain
from optest._cases.entries import option_rows, sizers_of
from optest._cases.generated import GeneratedCase
from optest._cases.goal import Goal
from optest._cases.goals import as_written, goals
from optest._cases.order import likeliest_first
from optest._cases.outlines import call_scope
from optest._cases.recipe import ABSENT, COTANGENT, Recipe
from optest._cases.signatures import in_few_signatures
from optest._cases.sizes import LONG, ONES, RANK, SIZE, SMALL, Size, Sizer
from optest._cases.space import VALUES, Factor, Row, Space
from optest._cases.traits import REVEALING_VALUES
from optest._spec.model import CaseSpec, Spec

_ROOM_FOR_VALUES = 31  # A few elements hold only some of a class's edge values, and which is up to the seed.

Key = frozenset[tuple[Factor, Any]]


class NoSuchCall(UsageError):
    """Nothing lies within a kernel's limits."""


def plan(spec: Spec, dtype: str, effort: str, seed: int, domain: Domain = EVERYTHING) -> list[GeneratedCase]:
    """The cases of an op in one dtype, the likeliest faults first. The seed chooses only deep effort's."""
    names = frozenset(e.name for e in spec.cases + spec.errors if dtype in (e.dtypes or spec.dtypes))
    recipes = _plan(spec, names, DTYPES[dtype].data_kind, effort, seed if effort == "deep" else 0, domain)
    return [GeneratedCase(recipe, dtype, seed) for recipe in recipes]


def opening(
    spec: Spec, dtype: str, effort: str, seed: int, domain: Domain = EVERYTHING
) -> list[GeneratedCase]:
    """The first cases of that plan. Unless they must share its signatures, they are planned much sooner."""
    if domain.compiles:
        cases = plan(spec, dtype, effort, seed, domain)
        return cases[: len(cases) // 4]
    return plan(spec, dtype, "quick", seed, domain)


def literal_cases(
    spec: Spec, entry: CaseSpec, dtype: str, seed: int = 0, domain: Domain = EVERYTHING
) -> list[GeneratedCase]:
    """An entry as it is written, with its sweep and nothing more."""
    sizers = sizers_of(spec, [entry], DTYPES[dtype].data_kind, domain)
    recipes = [one for sizer in sizers for one in _cover(sizer, as_written(sizer.space), set())]
    return [GeneratedCase(recipe, dtype, seed) for recipe in recipes]


@lru_cache(maxsize=16)
def _plan(
    spec: Spec, names: frozenset[str], kind: str, effort: str, seed: int, domain: Domain
) -> list[Recipe]:
    if domain.compiles:
        usual = _plan(spec, names, kind, effort, seed, domain._replace(compiles=False, has_views=True))
        if effort == "deep" or not usual:
            return usual
        return in_few_signatures(usual, _sizers(spec, names, kind, domain), domain.has_views)
    if effort == "quick":
        recipes = _covering(spec, names, kind, effort, seed, domain)
        ordered = recipes[:1] + likeliest_first(recipes[1:], recipes[:1])  # The plainest leads.
        return sorted(ordered, key=lambda recipe: recipe.is_error)
    quick = _plan(spec, names, kind, "quick", 0, domain)
    known = {(recipe.entry.name, recipe.label) for recipe in quick}
    recipes = _covering(spec, names, kind, effort, seed, domain)
    others = [one for one in recipes if (one.entry.name, one.label) not in known]
    return quick + likeliest_first(others, quick)


def _sizers(spec: Spec, names: frozenset[str], kind: str, domain: Domain) -> list[Sizer]:
    return sizers_of(spec, [entry for entry in spec.cases + spec.errors if entry.name in names], kind, domain)


def _covering(
    spec: Spec, names: frozenset[str], kind: str, effort: str, seed: int, domain: Domain
) -> list[Recipe]:
    sizers = _sizers(spec, names, kind, domain)
    if domain != EVERYTHING and all(sizer.space.is_error for sizer in sizers):
        raise NoSuchCall(_nothing_meets(spec, domain))
    met: set[Key] = set()
    recipes: dict[tuple[str, str], Recipe] = {}
    for sizer in sizers:
        for recipe in _cover(sizer, list(goals(sizer, effort, sizer is sizers[0], seed)), met):
            recipes.setdefault((recipe.entry.name, recipe.label), recipe)
    return list(recipes.values())


def _nothing_meets(spec: Spec, domain: Domain) -> str:
    text = f"no call of {spec.op} was found that meets {' and '.join(domain.relaxations())}"
    recipes = [case.recipe for case in plan(spec, spec.dtypes[0], "quick", 0)]
    scopes = [call_scope(spec, recipe.shapes, recipe.attrs) for recipe in recipes]
    for clause in domain.condition.clauses:
        if scopes and all(map(clause.fault, scopes)):
            return f"{text}: {clause.fault(scopes[0])}"
    bounds = spec.extents | {
        name: own for entry in reversed(spec.cases) for name, own in entry.extents.items()
    }
    short = [f"{name} to {most}" for name, (_, most) in bounds.items() if most is not None]
    return text + (f"; its spec limits {', '.join(short)}" if short and domain.where else "")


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
            if recipe and (goal.choices.items() <= shown.items() or _is_many(goal)):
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
            yield from (row | goal.choices for row in itertools.islice(option_rows(space), 12))


def _filled(space: Space, goal: Goal, pending: set[Key]) -> Row:
    row = dict(goal.choices)
    if row.get(SIZE, SMALL).length > LONG and "same_sign" in space.offered[VALUES][1:]:
        row.setdefault(VALUES, "same_sign")
    hiding = _hiding(row)
    for factor, levels in space.offered.items():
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
    return set() if row.get(VALUES, "normal") in REVEALING_VALUES else {VALUES}


def _shown(row: Row, recipe: Recipe) -> Row:
    def is_shown(factor: Factor, level: Any) -> bool:
        if factor == ("layout", COTANGENT) and level in RANKS:
            return any(applies(level, shape) for shapes in recipe.shapes.values() for shape in shapes)
        return factor[0] != "layout" or factor[1] in recipe.layouts

    return {factor: level for factor, level in row.items() if is_shown(factor, level)}


def _covered(row: Row) -> Iterator[Key]:
    hiding = _hiding(row)
    for count in (1, 2):
        for choices in itertools.combinations(row.items(), count):
            if not hiding or any(factor in hiding for factor, _ in choices):
                yield frozenset(choices)


def _is_many(goal: Goal) -> bool:
    """Such a goal is worth a case even if its shapes cannot show every layout in it."""
    return len(goal.choices) > 2 or (goal.alone and sum(kind == "layout" for kind, _ in goal.choices) > 1)


def _key(choices: Row) -> Key:
    return frozenset(choices.items())
