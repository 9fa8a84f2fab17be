"""The smallest uniform error in a result that a spec's cases catch."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from optest._base.dtypes import float_of, is_float
from optest._base.operands import arrays_of
from optest._cases.generated import GeneratedCase
from optest._cases.recipe import ABSENT, PLAIN_VALUES
from optest._tools.audit.calls import KernelAnswer
from optest._tools.audit.faults import scaled

_MOST_CASES, _MOST_ELEMENTS = 12, 40_000
_FINEST, _COARSEST = 0.25, 0.5  # In roundoffs; as it stands.
_RESOLUTION = 1.06


def telling_cases(cases: Iterable[GeneratedCase]) -> list[GeneratedCase]:
    """A few on ordinary data, of all sizes and from every entry. More could only do better."""
    by_shape: dict[str, GeneratedCase] = {}
    for case in cases:
        recipe = case.recipe
        is_plain = recipe.values in (PLAIN_VALUES, "same_sign") and set(recipe.layouts.values()) <= {ABSENT}
        if is_plain and 0 < recipe.elements <= _MOST_ELEMENTS:
            by_shape.setdefault(repr(recipe.shapes), case)
    ordered = sorted(by_shape.values(), key=lambda case: -case.recipe.elements)
    largest = {case.recipe.entry.name: case for case in reversed(ordered)}.values()
    return list(dict.fromkeys([*largest, *ordered[:: max(len(ordered) // _MOST_CASES, 1)]]))


def smallest_caught(
    name: str, right: KernelAnswer, all_fail: Callable[[Sequence[KernelAnswer]], bool], known: float | None
) -> float | None:
    """The least error that fails one case in both directions; `known`, if that is less."""
    dtypes = [
        array.dtype for array in arrays_of({name: right.draws[0].get(name)}).values() if is_float(array.dtype)
    ]

    def is_caught(error: float) -> bool:
        return all_fail([right.changed(name, partial(scaled, 1 + sign * error)) for sign in (1, -1)])

    if not dtypes or not is_caught(high := known / _RESOLUTION if known else _COARSEST):
        return known
    low = _FINEST * float_of(np.dtype(dtypes[0])).unit
    while high > low * _RESOLUTION:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_caught(middle) else (middle, high)
    return high
