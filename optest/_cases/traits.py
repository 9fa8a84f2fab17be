"""What sets a case apart, so coarsely that a fault which one case shows is likely in all that are alike."""

import bisect
import math
from collections.abc import Hashable

from optest._cases.recipe import ABSENT, PLAIN_INDICES, PLAIN_VALUES, Recipe, extent_key

Trait = tuple[Hashable, ...]  # Its kind comes first.

REVEALING_VALUES = (PLAIN_VALUES, "same_sign")
TILE = 16
_BOUNDS = (0, 1, 7, 64, 1024, 8192, 65_536)  # Kernels change their ways past each.
_SHORT, _LONG = 64, 1024


def lengths_of(recipe: Recipe) -> dict[str, int]:
    lengths = recipe.extents | recipe.resized
    return {
        extent_key(name): math.prod(one) if isinstance(one, tuple) else one for name, one in lengths.items()
    }


def length_class(length: int) -> tuple[int, bool]:
    return bisect.bisect_left(_BOUNDS, length), length > 0 and length % TILE == 0


def shape_of(recipe: Recipe) -> tuple[int, ...]:
    """Of its first input."""
    return next((shapes[0] for shapes in recipe.shapes.values() if shapes), ())


def size_of(recipe: Recipe) -> str:
    lengths, shape = lengths_of(recipe).values(), shape_of(recipe)
    longest = max(lengths, default=TILE - 1)
    if 0 in lengths or longest == 1:
        return "ones" if min(lengths) else "empty"
    if longest % TILE == 0:
        return "aligned"
    if longest > _SHORT:
        return "long" if longest > _LONG else "middling"
    return "square" if len(shape) > 1 and shape[-1] == shape[-2] > 3 else "small"


def options_of(recipe: Recipe) -> list[Trait]:
    """Its choices that select another kernel, besides sizes and strides."""
    absent = [("absent", name) for name, layout in recipe.layouts.items() if layout == ABSENT]
    return [*(("attr", *option) for option in recipe.options), *absent]


def views_of(recipe: Recipe) -> list[Trait]:
    return [("view", name, layout) for name, layout in recipe.layouts.items() if layout != ABSENT]


def data_of(recipe: Recipe) -> list[Trait]:
    data: list[Trait] = [("values", recipe.values, recipe.planted_in)]
    return data + ([("indices", recipe.indices)] if recipe.indices not in (None, PLAIN_INDICES) else [])
