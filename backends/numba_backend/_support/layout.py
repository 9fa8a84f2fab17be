"""The few forms in which loops take arrays. Every other layout or dtype would be one more compilation."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from optest.backends._precision import is_complex, is_inexact, working_dtype
from optest.backends._types import Array, Axes, Shape


def dense(array: Array, dtype: np.dtype | type | None = None) -> Array:
    """The array as C-contiguous, aligned and writable, with half types widened. Copies only if it must."""
    array = np.asarray(array, dtype or working_dtype(array.dtype), order="C")
    return array if array.flags.behaved else array.copy()


def numbers(array: Array) -> Array:
    """Dense, and in int64 unless floating or complex: narrowing the result afterwards wraps as it should."""
    return dense(array, None if is_inexact(array) else np.int64)


def accumulator(value: int, array: Array) -> complex:
    """A sum's or a product's first value, in the widest type of the array's kind."""
    return complex(value) if is_complex(array) else float(value) if is_inexact(array) else value


def indices(array: Array) -> Array:
    return dense(array, np.int64).ravel()


def offsets(lengths: Sequence[int]) -> Array:
    return np.cumsum([0, *lengths], dtype=np.int64)


def folded(array: Array, *cuts: int) -> Array:
    """A dense array with its axes merged, but for a cut before each of the axes in `cuts`."""
    bounds = zip((None, *cuts), (*cuts, None), strict=True)
    return array.reshape([math.prod(array.shape[start:stop]) for start, stop in bounds])


def as_rows(array: Array, *axes: int) -> Array:
    """A matrix of numbers, with a row for each run along `axes`."""
    return folded(numbers(array.transpose(_last(axes, array.ndim))), array.ndim - len(axes))


def from_rows(rows: Array, shape: Shape, *axes: int) -> Array:
    """Undo as_rows, for an array of `shape`."""
    order = _last(axes, len(shape))
    return rows.reshape([shape[axis] for axis in order]).transpose(
        [order.index(axis) for axis in sorted(order)]
    )


def _last(axes: Axes, rank: int) -> list[int]:
    return [*(axis for axis in range(rank) if axis not in axes), *axes]


def bits(array: Array) -> Array:
    """The same memory as unsigned integers, so that one loop moves every dtype of a width."""
    return array.view(f"u{array.itemsize}") if array.itemsize <= 8 else array


def along(axis: int, loop: Callable[..., None], *arrays: Array, attrs: tuple[Any, ...] = ()) -> Array:
    """Run loop(*rows, *attrs, out) on the runs along an axis of arrays that have one shape, as has `out`."""
    rows = [as_rows(array, axis) for array in arrays]
    out = np.empty_like(rows[0])
    loop(*rows, *attrs, out)
    return from_rows(out, arrays[0].shape, axis)


def or_full(vector: Array | None, size: int, value: float, like: Array) -> Array:
    """An optional input, or the constant vector that has the same effect."""
    return np.full(size, value, like.dtype) if vector is None else vector
