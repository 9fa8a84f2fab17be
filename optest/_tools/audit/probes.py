"""Calls that a spec does not make. They tell a fault that changes nothing from one that no case shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from optest._base.dtypes import is_float
from optest._base.operands import Ragged, map_arrays
from optest._cases import values
from optest._cases.case import Case
from optest._cases.recipe import COTANGENT, PLAIN_VALUES, spell
from optest._spec.model import Attr

_LENGTH = 11  # A vector and a tail.
_MOST_ELEMENTS = 1 << 17
_KINDS = (PLAIN_VALUES, "wide", "ties")
_VALUES_OF_TYPES: dict[str, list[Any]] = {"bool": [False, True], "float": [0.5, 3.0], "int": [0, 1, 2]}
_OTHER_DATA = "on {} data: loosen `value`, `range`, `values` or `make`"


def probes(cases: Sequence[Case], with_nan: bool) -> Iterator[tuple[Case, str]]:
    """Each with what sets it apart from the spec's cases. The op may refuse any of them."""
    for case in cases:
        for kind in (*_KINDS, "nonfinite") if with_nan else _KINDS:
            yield _varied(case, kind), _OTHER_DATA.format(kind)
    for case in cases:
        extents = {extent for array in case.arrays.values() for extent in array.shape}
        for chosen in [*({extent} for extent in sorted(extents)), extents]:
            if all(math.prod(_stretched(a.shape, chosen)) <= _MOST_ELEMENTS for a in case.arrays.values()):
                advice = f"where an extent is {_LENGTH}: name the extents, as in [..., n]"
                yield _varied(case, PLAIN_VALUES, chosen), advice
    for case in cases:
        for name, attr in case.spec.attrs.items():
            for value in _other_values(attr, case.attrs[name]):
                probe = _varied(case, PLAIN_VALUES)
                probe.attrs[name] = value
                yield probe, f"where {name} is {spell(value)}: add such a value to its `try`"


def _varied(case: Case, kind: str, stretched: set[int] | None = None) -> Case:
    """With fresh data, whatever the spec says of it, in views."""
    rng = case.rng(f"probe {kind}")

    def redrawn(name: str, array: np.ndarray) -> np.ndarray:
        declared, shape = case.spec.inputs[name], array.shape
        shape = shape if isinstance(case.inputs[name], Ragged) else _stretched(shape, stretched or set())
        if not is_float(array.dtype):
            is_index = array.dtype.kind != "b" and (declared.dtype or case.spec.random)
            return np.resize(array, shape) if is_index else values.draw_whole(rng, kind, shape, array.dtype)
        data = values.draw_floats(rng, kind, shape, array.dtype)
        if kind == "nonfinite" and declared.special and not declared.range:
            data[(0,) * data.ndim if data.size else ...] = np.nan
        return values.rounded(data, array.dtype)

    inputs = {name: map_arrays(partial(redrawn, name), one) for name, one in case.inputs.items()}
    layouts = dict.fromkeys([*inputs, COTANGENT], "stepped")
    return replace(case, inputs=inputs, attrs=dict(case.attrs), layouts=layouts)


def _stretched(shape: tuple[int, ...], chosen: set[int]) -> tuple[int, ...]:
    return tuple(_LENGTH if extent in chosen else extent for extent in shape)


def _other_values(attr: Attr, value: Any) -> list[Any]:
    others = [other for kind, own in _VALUES_OF_TYPES.items() if kind in attr.type for other in own]
    return [other for other in attr.choices or others if spell(other) != spell(value)]
