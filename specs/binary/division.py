from typing import Any

import ml_dtypes
import numpy as np

from optest import AnyOf

Gradients = dict[str, np.ndarray]


def floor_divide(x: np.ndarray, y: np.ndarray, *, case_dtype: np.dtype) -> np.ndarray | AnyOf:
    if x.dtype.kind != "f":
        return _where_defined(x // y, y)
    accumulator = np.promote_types(case_dtype, np.float32)
    return AnyOf(x // y, *(np.floor(_quotient_in(dtype, x, y)) for dtype in (case_dtype, accumulator)))


def remainder(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _where_defined(np.remainder(x, y), y)


def fmod(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _where_defined(np.fmod(x, y), y)


def remainder_grad(dout: np.ndarray, x: np.ndarray, y: np.ndarray) -> Gradients:
    return _gradients(dout, x, y, x // y)


def fmod_grad(dout: np.ndarray, x: np.ndarray, y: np.ndarray) -> Gradients:
    return _gradients(dout, x, y, np.trunc(x / y))


def without_zero_divisors(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, Any]:
    y = inputs["y"]
    return {} if y.dtype.kind == "f" else {"y": np.where(y == 0, 3, y)}


def below_the_top(rng: Any, inputs: dict[str, Any], attrs: Any, *, case_dtype: np.dtype) -> dict[str, Any]:
    if case_dtype.kind != "c":
        return {}
    top = float(np.finfo(case_dtype).max) / 8
    return {name: np.where(np.abs(one) > top, one / 8, one) for name, one in inputs.items()}


def _where_defined(out: np.ndarray, y: np.ndarray) -> np.ndarray:
    return out if y.dtype.kind == "f" else np.ma.masked_array(out, np.broadcast_to(y == 0, out.shape))


def _quotient_in(dtype: np.dtype, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    quotient = np.asarray(x / y).astype(dtype).astype(float)
    return np.where(np.abs(quotient) < float(ml_dtypes.finfo(dtype).smallest_normal), 0, quotient)


def _gradients(dout: np.ndarray, x: np.ndarray, y: np.ndarray, whole_quotient: np.ndarray) -> Gradients:
    by_y = _summed_to(y.shape, -dout * whole_quotient)
    return {"x": _summed_to(x.shape, dout), "y": np.ma.masked_array(by_y, y == 0)}


def _summed_to(shape: tuple[int, ...], array: np.ndarray) -> np.ndarray:
    """Undoes broadcasting."""
    padded = (1,) * (np.ndim(array) - len(shape)) + shape
    return np.sum(array, tuple(axis for axis, extent in enumerate(padded) if extent == 1)).reshape(shape)
