"""Rounding to a floating format, and the values at which that is easy to get wrong."""

import ml_dtypes
import numpy as np

SMALL_FLOATS = ("float8_e4m3fn", "float8_e5m2", "float4_e2m1fn")


def is_whole(dtype: np.dtype) -> bool:
    """NumPy's own `kind` says nothing of the types that ml_dtypes adds."""
    return "int" in dtype.name


def nearest(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """With ties to even and no top to the range. Spelt out, since a library's conversion may round twice."""
    if is_whole(dtype):
        return np.rint(x)
    info = ml_dtypes.finfo(dtype)
    last_digit = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
    return np.ldexp(np.rint(np.ldexp(x, -last_digit)), last_digit)


def saturated(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    info = ml_dtypes.iinfo(dtype) if is_whole(dtype) else ml_dtypes.finfo(dtype)
    return np.clip(x, float(info.min), float(info.max))


def turning_points(target: np.dtype, source: np.dtype) -> np.ndarray:
    """Each value of a small dtype, each midpoint with its neighbours in `source`, and overflow."""
    codes = np.arange(256 if target.name.startswith("float8") else 16, dtype=np.uint8)
    values = np.unique(np.abs(codes.view(target).astype(np.float32).astype(float)))
    values = values[np.isfinite(values)]
    values = np.append(values, 2 * values[-1] - values[-2])  # The first that is out of range.
    ties = (values[1:] + values[:-1]) / 2
    # Rounding by way of float32 is right, so a float64 must also lie a whole step of that from the tie.
    neighbours = [_beside(ties, side, dtype) for side in (-1, 1) for dtype in (source, np.dtype(np.float32))]
    beyond = np.minimum(
        values[-1] * np.array([1.25, 2, 3, 16, 2**20, np.inf]), float(ml_dtypes.finfo(source).max)
    )
    sizes = np.concatenate([values, ties, *neighbours, beyond])
    return np.concatenate([sizes, -sizes])


def _beside(x: np.ndarray, side: int, dtype: np.dtype) -> np.ndarray:
    return np.nextafter(x.astype(dtype), np.array(side * np.inf, dtype)).astype(float)
