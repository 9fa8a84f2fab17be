from typing import Any

import ml_dtypes
import numpy as np

from optest.specs.reduction.reduction import Axis, accumulator, count


def prod(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    return x.prod(axis, accumulator(x), keepdims=keepdims)


def in_range(
    rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any], *, case_dtype: np.dtype
) -> dict[str, Any]:
    """Draws magnitudes towards 1 until no choice of factors can overflow or underflow. Zeros stay zeros."""
    x, axis = inputs["x"], attrs["axis"]
    if x.dtype.kind not in "fc":
        # A long product with even factors wraps to 0, whatever the others are.
        return {"x": x | 1} if x.dtype.kind != "b" and count(x, axis) > 64 else {}
    is_ordinary = np.isfinite(x) & (x != 0)
    bits = np.log2(np.abs(np.where(is_ordinary, x, 1)))
    up, down = (np.maximum(side, 0).sum(axis, keepdims=True) for side in (bits, -bits))
    # Half of the range, since rounding may double a factor's distance from 1.
    room = min(-ml_dtypes.finfo(case_dtype).minexp, 126) / 2 - 1
    shrunk = np.sign(x) * np.exp2(bits * room / np.maximum(up, down))
    return {"x": np.where(is_ordinary & (np.maximum(up, down) > room), shrunk, x)}
