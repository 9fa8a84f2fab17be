"""To and from the 8- and 4-bit types, by way of their bytes: CuPy has no loop for any of them."""

import ml_dtypes
import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._precision import SMALL, SMALL_FLOATS, as_bytes, overflow_code, values_by_code
from optest.backends._types import Array


def decoded(xp: Namespace, x: Array) -> Array:
    """A small type in float32 or int8. Any other is left as it is."""
    if x.dtype not in SMALL:
        return x
    return xp.asarray(values_by_code(x.dtype))[as_bytes(x).ravel()].reshape(x.shape)


def encoded(xp: Namespace, x: Array, dtype: np.dtype) -> Array:
    """Real numbers in a small type: rounded to the nearest float, or truncated to an integer."""
    flat = x.ravel()
    if dtype in SMALL_FLOATS:
        codes = _float_codes(xp, flat.astype(xp.float64), dtype)
    else:
        codes = flat.astype(xp.int8) & 15
    return codes.astype(xp.uint8).reshape(x.shape).view(dtype)


def _float_codes(xp: Namespace, x: Array, dtype: np.dtype) -> Array:
    """A code counts steps from 0, and a step is twice as long in each binade as in the one before."""
    info = ml_dtypes.finfo(dtype)
    size, sign_bit = xp.minimum(xp.abs(x), 2 * float(info.max)), 1 << (info.bits - 1)
    exponent = xp.frexp(xp.maximum(size, float(info.smallest_normal)))[1] - 1
    steps = xp.rint(xp.ldexp(size, info.nmant - exponent)) + (exponent - info.minexp) * 2**info.nmant
    codes = xp.where(xp.isnan(x), sign_bit - 1, xp.minimum(steps, overflow_code(dtype)))
    return codes + xp.signbit(x) * sign_bit
