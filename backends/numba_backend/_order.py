"""Sorting is stable in both directions, and NaN counts as the largest value."""

import numpy as np

from optest.backends._families import Family
from optest.backends._rules import with_extent
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import beats
from optest.backends.numba_backend._support.layout import as_rows, from_rows

kernels = Family()


@kernels.op("sort", "topk")
def topk(x: Array, *, k: int, axis: int, largest: bool) -> tuple[Array, Array]:
    rows, shape = as_rows(x, axis), with_extent(x.shape, axis, k)
    values, places = np.empty((len(rows), k), rows.dtype), np.empty((len(rows), k), np.int64)
    _merge_sort(rows, bool(largest), *np.empty((2, rows.shape[1]), np.int64), values, places)
    return from_rows(values, shape, axis).astype(x.dtype, copy=False), from_rows(places, shape, axis)


@compiled
def _merge_sort(
    rows: Array, descending: bool, order: Array, spare: Array, values: Array, places: Array
) -> None:
    count = rows.shape[1]
    for row in range(rows.shape[0]):
        for i in range(count):
            order[i] = i
        run = 1
        while run < count:
            for start in range(0, count, 2 * run):
                middle, stop = min(start + run, count), min(start + 2 * run, count)
                _merge(rows[row], descending, order, start, middle, stop, spare)
            order, spare, run = spare, order, 2 * run
        for i in range(values.shape[1]):
            values[row, i], places[row, i] = rows[row, order[i]], order[i]


@helper
def _merge(
    keys: Array, descending: bool, order: Array, start: int, middle: int, stop: int, merged: Array
) -> None:
    left, right = start, middle
    for i in range(start, stop):
        take_right = left == middle
        if left < middle and right < stop:
            first, second = keys[order[left]], keys[order[right]]
            take_right = beats(second, first, True) if descending else beats(first, second, True)
        merged[i] = order[right if take_right else left]
        left, right = left + (not take_right), right + take_right


@kernels.grad("sort", "topk")
def topk_grad(dout: Array, x: Array, *, axis: int, outputs: tuple[Array, Array]) -> Gradients:
    g = as_rows(dout, axis)
    dx = np.zeros((len(g), x.shape[axis]), x.dtype)
    _unsort(g, as_rows(outputs[1], axis), dx)
    return {"x": from_rows(dx, x.shape, axis)}


@compiled
def _unsort(dout: Array, places: Array, dx: Array) -> None:
    for row in range(dout.shape[0]):
        for i in range(dout.shape[1]):
            dx[row, places[row, i]] = dout[row, i]
