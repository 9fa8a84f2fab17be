"""The smallest uniform error in a result that a spec's cases catch."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from optest._base.dtypes import float_of, is_float
from optest._base.operands import arrays_of
from optest._cases.generated import GeneratedCase
from optest._cases.recipe import ABSENT, PLAIN_VALUES, Recipe
from optest._tools.audit.calls import KernelAnswer
from optest._tools.audit.faults import scaled

_MOST_CASES, _MOST_ELEMENTS = 12, 40_000
_FINEST, _COARSEST = 0.25, 0.5  # In roundoffs; as it stands.
_RESOLUTION = 1.06


def telling_cases(cases: Iterable[GeneratedCase]) -> list[GeneratedCase]:
    """A few on ordinary data, of all sizes, entries and attrs. More could only do better."""
    plain = [case for case in cases if _is_ordinary(case.recipe)]
    plain.sort(key=lambda case: (-case.recipe.elements, len(case.recipe.varied)))
    by_shape = list({repr(case.recipe.shapes): case for case in reversed(plain)}.values())
    by_entry = {case.recipe.entry.name: case for case in reversed(plain)}
    by_attr = {case.recipe.varied: case for case in reversed(plain) if len(case.recipe.varied) == 1}
    spaced = by_shape[:: -max(len(by_shape) // _MOST_CASES, 1)]
    return list(dict.fromkeys([*by_entry.values(), *by_attr.values(), *spaced]))


def _is_ordinary(recipe: Recipe) -> bool:
    is_plain = recipe.values in (PLAIN_VALUES, "same_sign") and set(recipe.layouts.values()) <= {ABSENT}
    return is_plain and 0 < recipe.elements <= _MOST_ELEMENTS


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
