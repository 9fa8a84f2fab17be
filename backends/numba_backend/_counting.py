"""All three follow from one count."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Axes, Shape
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import as_rows
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("count_nonzero")
def count_nonzero(x: Array, *, axes: Axes, shape: Shape) -> Array:
    counts = np.empty(shape, np.int64)
    _count(as_rows(x, *axes), counts.ravel())
    return counts


@threaded("rows", "counts")
@compiled
def _count(rows: Array, counts: Array) -> None:
    for row in range(counts.size):
        found = 0
        for i in range(rows.shape[1]):
            found += rows[row, i] != 0
        counts[row] = found


@kernels.op("any")
def any_nonzero(x: Array, *, axes: Axes, shape: Shape) -> Array:
    return count_nonzero(x, axes=axes, shape=shape) > 0


@kernels.op("all")
def all_nonzero(x: Array, *, axes: Axes, shape: Shape, count: int) -> Array:
    return count_nonzero(x, axes=axes, shape=shape) == count
