from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np

from optest import AnyOf

_DTYPES = (np.float64, np.float32, np.float16, ml_dtypes.bfloat16)


def floor_divide(x: np.ndarray, y: np.ndarray) -> np.ndarray | AnyOf:
    if x.dtype.kind != "f":
        return _where_defined(x // y, y)
    return AnyOf(x // y, *(np.floor(quotient) for quotient, _ in _rounded_quotients(x, y)))


def remainder(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _where_defined(np.remainder(x, y), y)


def fmod(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _where_defined(np.fmod(x, y), y)


def quotient_floor(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The slope by y is the whole part of x / y, which is 1 too large where x / y rounds up to a whole number."""
    whole = np.abs(x) // np.abs(y)
    floor = np.zeros(whole.shape)
    for quotient, epsilon in _rounded_quotients(x, y):
        floor = np.where(np.abs(quotient) == whole + 1, 1 / epsilon, floor)
    return floor


def without_zero_divisors(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, Any]:
    y = inputs["y"]
    return {} if y.dtype.kind == "f" else {"y": np.where(y == 0, 3, y)}


def _where_defined(out: np.ndarray, y: np.ndarray) -> np.ndarray:
    return out if y.dtype.kind == "f" else np.ma.masked_array(out, np.broadcast_to(y == 0, out.shape))


def _rounded_quotients(x: np.ndarray, y: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """x / y as each dtype that holds both operands would have it, with that dtype's epsilon."""
    for dtype in _DTYPES:
        if all(np.array_equal(v.astype(dtype).astype(float), v, equal_nan=True) for v in (x, y)):
            info, quotient = ml_dtypes.finfo(dtype), np.asarray(x / y).astype(dtype).astype(float)
            yield np.where(np.abs(quotient) < float(info.smallest_normal), 0, quotient), float(info.eps)
