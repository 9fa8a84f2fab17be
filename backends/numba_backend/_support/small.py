"""To and from the 8- and 4-bit types, by their tables of values. Loops see only bytes."""

import ml_dtypes
import numpy as np

from optest.backends._precision import SMALL, SMALL_FLOATS, as_bytes, overflow_code, values_by_code
from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import dense


def decoded(x: Array) -> Array:
    """A small type in float32 or int8. Any other is left as it is."""
    return np.asarray(values_by_code(x.dtype)[as_bytes(x)]) if x.dtype in SMALL else x


def encoded(x: Array, dtype: np.dtype) -> Array:
    """Real numbers in a small type: rounded to the nearest float, or truncated to an integer."""
    if dtype not in SMALL_FLOATS:
        return np.asarray(x.astype(np.int8) & 15).view(dtype)
    sizes = values_by_code(dtype)[: overflow_code(dtype) + 1].astype(np.float64)
    if not np.isfinite(sizes[-1]):  # It is rounded to as if it were the next number up.
        sizes[-1] = 2 * sizes[-2] - sizes[-3]
    codes, sign_bit = np.empty(x.shape, np.uint8), 1 << (ml_dtypes.finfo(dtype).bits - 1)
    _nearest(dense(x, np.float64).ravel(), (sizes[:-1] + sizes[1:]) / 2, sign_bit, codes.ravel())
    return codes.view(dtype)


@compiled
def _nearest(x: Array, midpoints: Array, sign_bit: int, codes: Array) -> None:
    """A code is the number of midpoints below the size. On a midpoint it is the even one."""
    for i in range(x.size):
        size, low, high = abs(x[i]), 0, midpoints.size
        while low < high:
            middle = (low + high) // 2
            if size > midpoints[middle] or (size == midpoints[middle] and middle % 2 == 1):
                low = middle + 1
            else:
                high = middle
        codes[i] = (low if size == size else sign_bit - 1) + (sign_bit if np.signbit(x[i]) else 0)
