"""The dtypes that optest knows, by the names that people use."""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from optest._errors import UsageError, unknown

FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = tuple(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u"))
NAMES = (*FLOATS, *INTEGERS, "bool")

_SPELLINGS = {
    **{name: name for name in NAMES},
    **{f"{short}{bits}": f"float{bits}" for short in ("f", "fp") for bits in (16, 32, 64)},
    **{name[0] + name.lstrip("uint"): name for name in INTEGERS},
    "bf16": "bfloat16",
    "half": "float16",
    "double": "float64",
    "boolean": "bool",
}
_FLOAT_DTYPES = frozenset(map(np.dtype, (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)))


def dtype_name(dtype: Any) -> str:
    """The standard name of a dtype, a scalar type or a spelling such as `fp32`."""
    spelling = dtype if isinstance(dtype, str) else getattr(dtype, "__name__", str(dtype))
    if name := _SPELLINGS.get(spelling.strip().lower()):
        return name
    raise UsageError(unknown("dtype", spelling, NAMES))


def as_dtype(dtype: Any) -> np.dtype:
    return np.dtype(dtype_name(dtype))


def is_float(dtype: np.dtype) -> bool:
    return dtype in _FLOAT_DTYPES


@cache
def limits(dtype: np.dtype) -> tuple[float, float]:
    """A floating dtype's smallest normal and largest finite value."""
    info = ml_dtypes.finfo(dtype)
    return float(info.smallest_normal), float(info.max)


def widen(array: np.ndarray) -> np.ndarray:
    """A private C-contiguous copy, in float64 if the array is floating."""
    return np.array(array, np.float64 if is_float(array.dtype) else None, order="C")
