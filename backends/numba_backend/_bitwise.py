"""Every dtype is worked on as int64, and narrowed afterwards."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array
from optest.backends.numba_backend._support.elementwise import mapped

kernels = Family()

kernels.op("bitwise_and")(lambda x, y: mapped(lambda x, y: x & y, x, y))
kernels.op("bitwise_or")(lambda x, y: mapped(lambda x, y: x | y, x, y))
kernels.op("bitwise_xor")(lambda x, y: mapped(lambda x, y: x ^ y, x, y))


@kernels.op("bitwise_not")
def bitwise_not(x: Array) -> Array:
    return mapped(lambda x, ones: x ^ ones, x, attrs=(1 if x.dtype == bool else -1,))


@kernels.op("shift_left")
def shift_left(x: Array, y: Array) -> Array:
    return mapped(lambda x, y: x << y if 0 <= y < 64 else 0, x, y)


@kernels.op("shift_right")
def shift_right(x: Array, y: Array) -> Array:
    if x.dtype == np.uint64:  # As int64, its highest bit would spread.
        return mapped(lambda x, y: np.int64(np.uint64(x) >> np.uint64(y)) if 0 <= y < 64 else 0, x, y)
    return mapped(lambda x, y: x >> (y if 0 <= y < 64 else 63), x, y)
