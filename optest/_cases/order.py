"""The order of a plan: at each step, the case that shows the most that is new for its cost."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from optest._cases.recipe import Recipe
from optest._cases.traits import (
    Trait,
    data_of,
    length_class,
    lengths_of,
    options_of,
    shape_of,
    size_of,
    views_of,
)

_SINGLE, _PAIR = 2.0, 1.0  # What a trait is worth, and two together.
_AGAIN = 0.2  # The share of its worth that each keeps once a case has had it.
# So many elements, or so large a product of all extents, cost as much as the steps that every case takes.
_ELEMENTS, _WORK = 20_000, 200_000

Worths = dict[Trait, float]


def likeliest_first(recipes: Sequence[Recipe], earlier: Iterable[Recipe] = ()) -> list[Recipe]:
    """`earlier` ones have run by then."""
    freshness: Worths = defaultdict(lambda: 1.0)

    def take(worths: Worths) -> None:
        for trait in worths:
            freshness[trait] *= _AGAIN

    for recipe in earlier:
        take(_worths(recipe))
    worths, costs = list(map(_worths, recipes)), list(map(_cost, recipes))

    def rank(position: int) -> tuple[float, int]:
        gain = sum(worth * freshness[trait] for trait, worth in worths[position].items())
        return -round(gain / costs[position], 9), position

    # Gains only fall, so a case that still leads when it is ranked again is the best.
    queue, ordered = sorted(map(rank, range(len(recipes)))), []
    while queue:
        position = heapq.heappop(queue)[1]
        if queue and (current := rank(position)) > queue[0]:
            heapq.heappush(queue, current)
        else:
            take(worths[position])
            ordered.append(recipes[position])
    return ordered


def _worths(recipe: Recipe) -> Worths:
    """Many options or views in one case share their worth, or such cases would take every early place."""
    size, options, views = size_of(recipe), options_of(recipe), views_of(recipe)
    kinds: list[list[Trait]] = [
        [("entry", recipe.entry.name)],
        [("size", size)],
        data_of(recipe),
        options or [("defaults",)],
        views or [("contiguous",)],
    ]
    worths = {trait: _SINGLE / math.sqrt(len(own)) for own in kinds for trait in own}
    worths |= {("length", name, length_class(one)): _SINGLE for name, one in lengths_of(recipe).items()}
    worths |= {("rank", len(shape_of(recipe))): _PAIR}
    worths |= {("dtype", *pair): _SINGLE for pair in recipe.input_dtypes.items()}
    for some, others in [*itertools.combinations(kinds, 2), (options, options)]:
        pairs = list(itertools.product(some, others))
        worths |= dict.fromkeys(pairs, _PAIR / math.sqrt(len(pairs) or 1))
    return worths


def _cost(recipe: Recipe) -> float:
    elements = sum(math.prod(shape) for shapes in recipe.shapes.values() for shape in shapes)
    return 1 + max(elements / _ELEMENTS, math.prod(lengths_of(recipe).values()) / _WORK)
