"""A plan for kernels that compile for each signature: few of those, and much data through each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from optest._cases.recipe import ABSENT, COTANGENT, Recipe, extent_key
from optest._cases.sizes import Sizer
from optest._cases.traits import (
    REVEALING_VALUES,
    TILE,
    Trait,
    length_class,
    lengths_of,
    options_of,
    shape_of,
    size_of,
    views_of,
)

_CROSSED = ("long", "aligned")  # The sizes that each option meets.
_OWN_KERNELS = ("transposed", "broadcast")  # Of a cotangent, as autodiff makes them.


def in_few_signatures(recipes: Sequence[Recipe], sizers: Sequence[Sizer], has_views: bool) -> list[Recipe]:
    """Keeps calls that have every trait between them, and gives each other case's data to the most like it.

    The cases of one signature follow each other.
    """
    recipes = list(recipes if has_views else map(_without_views, recipes))
    calls: dict[str, Recipe] = {}
    for recipe in sorted(recipes, key=lambda recipe: recipe.values not in REVEALING_VALUES):
        calls.setdefault(signature(recipe), recipe)
    kept = _covering(list(calls.values()), sizers)
    likenesses = {recipe: _likeness(recipe) for recipe in kept}
    cases: dict[Recipe, dict[str, Recipe]] = defaultdict(dict)
    for recipe in recipes:
        own = _likeness(recipe)
        host = max(
            (one for one in kept if one.entry is recipe.entry),
            key=lambda one: sum(worth for trait, worth in own.items() if trait in likenesses[one]),
        )
        planted_in = recipe.planted_in if recipe.planted_in in host.shapes else ""
        moved = replace(host, values=recipe.values, indices=recipe.indices, planted_in=planted_in)
        cases[host] |= {host.label: host, moved.label: moved}
    return [recipe for host in dict.fromkeys([*cases, *kept]) for recipe in cases[host].values() or [host]]


def signature(recipe: Recipe) -> str:
    return repr((recipe.entry.name, recipe.shapes, recipe.attrs, recipe.layouts, recipe.input_dtypes))


def _without_views(recipe: Recipe) -> Recipe:
    return replace(recipe, layouts={name: one for name, one in recipe.layouts.items() if one == ABSENT})


def _covering(calls: list[Recipe], sizers: Sequence[Sizer]) -> list[Recipe]:
    """Greedily, and the earliest among equals. Each length that a `where` names may have its own kernel."""
    first, main_extent = calls[0], sizers[0].main_extent and extent_key(sizers[0].main_extent)
    named = {(extent_key(size.extent), size.length) for sizer in sizers for size in sizer.limits()}
    traits = {call: _traits(call, main_extent if call.entry is first.entry else None) for call in calls}
    for call in (call for call in calls if size_of(call) != "empty"):
        traits[call] |= named & lengths_of(call).items()
    pending, kept = set().union(*traits.values()) - traits[first], [first]
    while pending:
        kept.append(max(calls, key=lambda call: len(traits[call] & pending)))
        pending -= traits[kept[-1]]
    return kept


def _traits(recipe: Recipe, main_extent: str | None) -> set[Trait]:
    """What some signature must have. Only the first entry has a `main_extent`."""
    entry, size, options = recipe.entry.name, size_of(recipe), options_of(recipe)
    traits: set[Trait] = {("entry", entry), *(("dtype", *pair) for pair in recipe.input_dtypes.items())}
    if size in ("empty", "ones"):  # These hide other faults.
        empty = tuple(name for name, length in lengths_of(recipe).items() if not length)
        return traits | ({(size, *empty)} if main_extent and not options else set())
    traits |= {(entry, *option) for option in options or [("defaults",)]}
    traits |= {view for view in views_of(recipe) if view[2] in _OWN_KERNELS or view[1] != COTANGENT}
    if not main_extent:
        return traits | ({(entry, size)} if size in _CROSSED else set())
    traits |= {(size, *option) for option in options if size in _CROSSED}
    traits |= {("rank", len(shape_of(recipe)))}
    if not (options or views_of(recipe)):
        traits |= {(size,)}
        for name, length in lengths_of(recipe).items():
            if name == main_extent:
                is_telling = length > 1 and (length % 2 or length % TILE == 0)
                traits |= {(name, length_class(length))} if is_telling else set()
            else:
                traits |= {(name, "past", bound) for bound in (64, 1024, 65_536) if length > bound}
    return traits


def _likeness(recipe: Recipe) -> dict[Trait, int]:
    """How much it matters to a case's data that its signature has each."""
    traits: dict[Trait, int] = {("size", size_of(recipe)): 4, ("options", *options_of(recipe)): 3}
    traits |= {(name, length_class(length)): 2 for name, length in lengths_of(recipe).items()}
    return traits | dict.fromkeys([*options_of(recipe), *views_of(recipe), ("views", *views_of(recipe))], 1)
