"""Axes along which an op treats each row by itself. They are found by calling its reference."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import as_wide
from optest._base.errors import SpecFault
from optest._base.operands import Ragged, arrays_of, map_operands, with_arrays
from optest._cases.case import Case
from optest._oracle.reference import call_reference, plain

Place = tuple[str, int]  # An array's label, and an axis.


class Rows(NamedTuple):
    """Choosing among the rows of these inputs chooses among those of these outputs, and does nothing else."""

    length: int
    inputs: tuple[Place, ...]
    outputs: tuple[Place, ...]


def taken(operands: Mapping[str, Any], places: tuple[Place, ...], chosen: Any) -> dict[str, Any]:
    arrays = arrays_of(operands)
    for label, axis in (place for place in places if place[0] in arrays):
        arrays[label] = arrays[label].take(chosen, axis)
    return with_arrays(operands, arrays.values())


def with_rows(case: Case, rows: Rows, chosen: Any) -> Case:
    return replace(case, inputs=taken(case.inputs, rows.inputs, chosen), attrs=dict(case.attrs), recipe=None)


def independent_rows(case: Case, most: int) -> list[Rows]:
    """In the order of the inputs' axes. Only `most` rows are tried, so that a large case costs little."""
    shapes, found = {label: array.shape for label, array in case.arrays.items()}, list[Rows]()
    free = [(label, axis) for label, shape in shapes.items() for axis in range(len(shape)) if shape[axis] > 1]
    free = [(label, axis) for label, axis in free if axis or not isinstance(case.inputs.get(label), Ragged)]
    tried: set[tuple[Place, ...]] = set()
    for place in sorted(free, key=lambda place: -shapes[place[0]][place[1]]):
        length = shapes[place[0]][place[1]]
        others = [one for one in free if not any(one in rows.inputs for rows in found)]
        for places in _companies(place, others, shapes) if place in others else ():
            some = with_rows(case, Rows(length, places, ()), np.arange(min(length, most)))
            if places not in tried and (outputs := _following(some, places, min(length, most))):
                found.append(Rows(length, places, outputs))
                case = some
                break
            tried.add(places)
    return sorted(found, key=lambda rows: free.index(rows.inputs[0]))


def follows(case: Case, rows: Rows, chosen: Any) -> bool:
    """Whether the reference's answer for these rows alone is theirs in the whole."""
    whole, part = _answers(case), _answers(with_rows(case, rows, chosen))
    return bool(whole) and _agree(taken(whole, rows.outputs, chosen), part)


def _companies(
    place: Place, free: list[Place], shapes: Mapping[str, tuple[int, ...]]
) -> Iterator[tuple[Place, ...]]:
    """The axes that may be one with it: as far from the start, as far from the end, all as long, or none."""
    label, axis = place
    alike = [(own, at) for own, at in free if shapes[own][at] == shapes[label][axis]]
    yield tuple(one for one in alike if one[1] == axis)
    yield tuple(one for one in alike if one[1] - len(shapes[one[0]]) == axis - len(shapes[label]))
    yield (place,)
    yield tuple(alike)


def _following(case: Case, places: tuple[Place, ...], length: int) -> tuple[Place, ...]:
    """The outputs' axes that follow when rows are dropped, repeated and reordered, if each has one."""
    chosen = np.tile(np.arange(length)[::-2], 3)
    whole, part = _answers(case), _answers(with_rows(case, Rows(length, places, ()), chosen))
    outputs = [
        (label, axis)
        for label in whole
        for axis, pair in enumerate(zip(whole[label].shape, np.shape(part.get(label, 0)), strict=False))
        if pair == (length, len(chosen))
    ]
    has_all = {label for label, _ in outputs} == whole.keys()
    return tuple(outputs) if has_all and _agree(taken(whole, tuple(outputs), chosen), part) else ()


def _answers(case: Case) -> dict[str, np.ndarray]:
    """By label; nothing if the reference refuses the call."""
    try:
        with np.errstate(all="ignore"):
            return arrays_of(map_operands(plain, call_reference(case, case.inputs, case.attrs)))
    except SpecFault:
        return {}


def _agree(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> bool:
    def is_close(a: np.ndarray, b: np.ndarray) -> bool:
        size = np.abs(as_wide(a)).max(initial=0, where=np.isfinite(a))
        return a.shape == b.shape and np.allclose(a, b, 1e-9, 1e-12 * size, equal_nan=True)

    return first.keys() == second.keys() and all(is_close(first[label], second[label]) for label in first)
