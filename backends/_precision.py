"""The dtypes of the built-in backends. Half types compute in float32 and round once."""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from optest.backends._types import Array

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
HALVES = (np.dtype(np.float16), BFLOAT16)
FLOATS = (*HALVES, np.dtype(np.float32), np.dtype(np.float64))
# Values are kept in the small types, one to a byte, but nothing is computed in them.
SMALL_FLOATS = frozenset(
    map(np.dtype, (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float4_e2m1fn))
)
SMALL = SMALL_FLOATS | {np.dtype(ml_dtypes.int4), np.dtype(ml_dtypes.uint4)}

# For `dtypes`. A backend has the usual ones unless it says otherwise, and the rest only if it names them.
USUAL_NAMES = (
    *(dtype.name for dtype in FLOATS),
    *(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")),
    "bool",
)
COMPLEX_NAMES = ("complex64", "complex128")
FLOAT8_NAMES = ("float8_e4m3fn", "float8_e5m2")
ALL_NAMES = (*USUAL_NAMES, *COMPLEX_NAMES, *FLOAT8_NAMES, "float4_e2m1fn", "int4", "uint4")


def is_floating(array: Array) -> bool:
    return array.dtype in FLOATS


def is_complex(array: Array) -> bool:
    return array.dtype.kind == "c"


def is_inexact(array: Array) -> bool:
    return is_floating(array) or is_complex(array)


def parts(array: Array) -> tuple[Array, ...]:
    """Views of the real and imaginary parts, or a real array alone."""
    return (array.real, array.imag) if is_complex(array) else (array,)


def as_bytes(array: Array) -> Array:
    """A view of a small type's codes. Any other is left as it is."""
    return array.view(np.uint8) if array.dtype in SMALL else array


@cache
def values_by_code(dtype: np.dtype) -> np.ndarray:
    """What each byte stands for in a small type."""
    return np.arange(256, dtype=np.uint8).view(dtype).astype(np.float32 if dtype in SMALL_FLOATS else np.int8)


def overflow_code(dtype: np.dtype) -> int:
    """The code of a number too large for a small float: infinity, or else NaN, or else the largest."""
    return int(as_bytes(np.array(np.inf).astype(dtype)))


def working_dtype(dtype: np.dtype) -> np.dtype:
    return np.dtype(np.float32) if dtype in HALVES else dtype


def widen(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype in HALVES else array


def rounded(value: float, dtype: np.dtype) -> Any:
    """The Python number that `value` becomes when it is stored as `dtype`."""
    return np.array(value).astype(dtype).item()


def inner_bounds(low: float, high: float, dtype: np.dtype, *, closed: bool) -> tuple[float, float]:
    """The outermost values of `dtype` from `low` to `high`: a draw clamped to them cannot round outside."""
    first, last, infinity = np.array([low, high, np.inf]).astype(dtype)
    if float(first) < low:
        first = np.nextafter(first, infinity)
    if float(last) > high or (float(last) == high and not closed):
        last = np.nextafter(last, -infinity)
    return (float(first), float(last)) if first <= last else (low, low)


def smallest(dtype: np.dtype) -> float:
    return float(ml_dtypes.finfo(dtype).smallest_subnormal)
