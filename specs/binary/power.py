from typing import Any

import numpy as np

from optest import AnyOf


def power(x: np.ndarray, y: np.ndarray) -> np.ndarray | AnyOf:
    if x.dtype.kind != "f":
        out = np.power(x, np.maximum(y, 0))
        return np.ma.masked_array(out, np.broadcast_to(y < 0, out.shape))
    out = np.float_power(x, y)  # np.power takes a lone 0.5 for a square root, which differs at -inf.
    return AnyOf(out, np.where(np.isnan(y) & (x == 1), np.nan, out)) if np.isnan(y).any() else out


def with_natural_exponents(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, Any]:
    """Integer exponents from 0 to 127: enough to wrap any dtype, and few enough for a plain loop."""
    y = inputs["y"]
    return {} if y.dtype.kind == "f" else {"y": np.abs(y) & 127}
