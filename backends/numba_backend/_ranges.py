"""Elements are worked out in float64 or int64, each from its own place, and rounded last."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import compiled

kernels = Family()


@kernels.op("arange")
def arange(*, start: float, step: float, count: int, dtype: np.dtype) -> Array:
    out = np.empty(count, np.int64 if dtype.kind in "iu" else np.float64)
    _count_from(start, step, out)
    return out.astype(dtype, copy=False)


@compiled
def _count_from(start: float, step: float, out: Array) -> None:
    for i in range(out.size):
        out[i] = start + i * step


@kernels.op("linspace")
def linspace(*, start: float, stop: float, num: int, gaps: int, dtype: np.dtype) -> Array:
    out = np.empty(num)
    _blend(start, stop, gaps, out)
    return out.astype(dtype, copy=False)


@compiled
def _blend(start: float, stop: float, gaps: int, out: Array) -> None:
    for i in range(out.size):
        out[i] = start * ((gaps - i) / gaps) + stop * (i / gaps)
