import ml_dtypes
import numpy as np

from optest import AnyOf


def cast(x: np.ndarray, *, dtype: np.dtype) -> np.ndarray | AnyOf:
    if dtype.kind == "b":
        return x != 0
    if dtype.kind in "iu":
        return _truncated(x, dtype)
    double = x.astype(np.float64)
    if dtype == np.float64:
        return double
    return AnyOf(_nearest(double, dtype), _nearest(x.astype(np.float32).astype(np.float64), dtype))


def cast_grad(dout: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
    return {"x": dout}


def _truncated(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    whole = np.trunc(x) if x.dtype.kind == "f" else x.astype(np.int8) if x.dtype.kind == "b" else x
    # Unlike the largest value, the one past it is a power of two, which float64 holds.
    fits = (whole >= np.iinfo(dtype).min) & (whole < np.iinfo(dtype).max + 1)
    return np.ma.masked_array(np.where(fits, whole, 0).astype(dtype), ~fits)


def _nearest(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Spelt out, since a library's own conversion may round twice."""
    info = ml_dtypes.finfo(dtype)
    last_digit = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(np.rint(np.ldexp(x, -last_digit)), last_digit)
    return np.where(np.abs(rounded) > float(info.max), x * np.inf, rounded)
