"""NaN counts as the largest value, and in unique no NaN equals another."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Shape
from optest.backends.numba_backend._indexing import gather
from optest.backends.numba_backend._order import topk
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import beats
from optest.backends.numba_backend._support.layout import indices, numbers

kernels = Family()


@kernels.op("unique")
def unique(x: Array) -> tuple[Array, Array, Array]:
    values, order = topk(numbers(x).ravel(), k=x.size, axis=0, largest=False)
    inverse, counts = np.empty(x.shape, np.int64), np.zeros(x.size, np.int64)
    found = _merge_runs(values, indices(order), inverse.ravel(), counts)
    return values[:found].astype(x.dtype), inverse, counts[:found].copy()


@compiled
def _merge_runs(values: Array, order: Array, inverse: Array, counts: Array) -> int:
    """Moves the first of each run of equal values to the front, and returns how many there are."""
    found = 0
    for i in range(values.size):
        if found == 0 or values[i] != values[found - 1]:
            values[found] = values[i]
            found += 1
        inverse[order[i]] = found - 1
        counts[found - 1] += 1
    return found


@kernels.op("searchsorted")
def searchsorted(x: Array, values: Array, sorter: Array, *, side: str, table: Shape, queries: Shape) -> Array:
    rows, out = x if sorter is None else gather(x, sorter, axis=x.ndim - 1), np.empty(queries, np.int64)
    _bisect(numbers(rows).reshape(table), numbers(values).reshape(queries), side == "left", out)
    return out.reshape(values.shape)


@compiled
def _bisect(rows: Array, values: Array, is_left: bool, out: Array) -> None:
    for row in range(values.shape[0]):
        for i in range(values.shape[1]):
            value, low, high = values[row, i], 0, rows.shape[1]
            while low < high:
                middle = (low + high) // 2
                probe = rows[row, middle]
                if beats(value, probe, True) if is_left else not beats(probe, value, True):
                    low = middle + 1
                else:
                    high = middle
            out[row, i] = low
