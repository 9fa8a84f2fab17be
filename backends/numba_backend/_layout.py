"""The few forms in which loops take arrays. Every other layout or dtype would be one more compilation."""

import math
from collections.abc import Sequence

import numpy as np

from optest.backends._precision import working_dtype
from optest.backends._types import Array


def dense(array: Array, dtype: np.dtype | type | None = None) -> Array:
    """The array as C-contiguous, aligned and writable, with half types widened. Copies only if it must."""
    array = np.asarray(array, dtype or working_dtype(array.dtype), order="C")
    return array if array.flags.behaved else array.copy()


def indices(array: Array) -> Array:
    return dense(array, np.int64).ravel()


def offsets(lengths: Sequence[int]) -> Array:
    return np.cumsum([0, *lengths], dtype=np.int64)


def folded(array: Array, *cuts: int) -> Array:
    """A dense array with its axes merged, but for a cut before each of the axes in `cuts`."""
    bounds = zip((None, *cuts), (*cuts, None), strict=True)
    return array.reshape([math.prod(array.shape[start:stop]) for start, stop in bounds])


def bits(array: Array) -> Array:
    """The same memory as unsigned integers, so that one loop moves every dtype of a width."""
    return array.view(f"u{array.itemsize}")
