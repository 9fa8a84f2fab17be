from typing import Any

import numpy as np

from optest import AnyOf


def power(x: np.ndarray, y: np.ndarray) -> np.ndarray | AnyOf:
    if x.dtype.kind == "c":
        return _of_complex(x, y)
    if x.dtype.kind != "f":
        out = np.power(x, np.maximum(y, 0))
        return np.ma.masked_array(out, np.broadcast_to(y < 0, out.shape))
    out = np.float_power(x, y)  # np.power takes a lone 0.5 for a square root, which differs at -inf.
    return AnyOf(out, np.where(np.isnan(y) & (x == 1), np.nan, out)) if np.isnan(y).any() else out


def _of_complex(x: np.ndarray, y: np.ndarray) -> np.ndarray | AnyOf:
    out = np.power(np.where(x == 0, 1, x), y)
    is_one = ((x == 1) | (y == 0)) & (np.isnan(x) | np.isnan(y))
    if not (is_one | (x == 0)).any():
        return out
    careful = np.where(is_one, 1, np.where(x == 0, 0, out))
    return AnyOf(
        np.ma.masked_array(careful, (x == 0) & ~(y.real > 0)), np.where(is_one | (x == 0), np.nan, out)
    )


def with_natural_exponents(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, Any]:
    """Integer exponents from 0 to 127: enough to wrap any dtype, and few enough for a plain loop."""
    y = inputs["y"]
    if y.dtype.kind == "c":  # Past this, no digit of the angle is left, and y·log(x) may overflow.
        return {"y": np.where(np.abs(y) > 2**12, np.sign(y), y)}
    return {} if y.dtype.kind == "f" else {"y": np.abs(y) & 127}
