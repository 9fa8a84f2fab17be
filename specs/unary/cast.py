from typing import Any

import ml_dtypes
import numpy as np

from optest import AnyOf
from optest.specs.unary.formats import SMALL_FLOATS, is_whole, nearest, saturated, turning_points


def cast(x: np.ndarray, *, dtype: np.dtype) -> np.ndarray | AnyOf:
    if dtype.kind == "b":
        return x != 0
    if dtype.kind == "c":
        pairs = zip(*(_roundings(part, np.finfo(dtype).dtype) for part in (x.real, x.imag)), strict=True)
        return AnyOf(*(np.stack(pair, -1).view(complex)[..., 0] for pair in pairs))
    return _truncated(x.real, dtype) if is_whole(dtype) else AnyOf(*_roundings(x.real, dtype))


def cast_grad(dout: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
    return {"x": dout if x.dtype.kind == "c" else dout.real}


def at_every_turn(rng: Any, inputs: dict[str, Any], attrs: dict[str, Any], *, case_dtype: np.dtype) -> Any:
    if attrs["dtype"].name not in (*SMALL_FLOATS, "int4", "uint4"):  # The search for a cause tries others.
        return {}
    return {"x": np.resize(rng.permuted(turning_points(attrs["dtype"], case_dtype)), inputs["x"].shape)}


def _truncated(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    whole = np.trunc(x) if x.dtype.kind == "f" else x.astype(np.int8) if x.dtype.kind == "b" else x
    # Unlike the largest value, the one past it is a power of two, which float64 holds.
    fits = (whole >= int(ml_dtypes.iinfo(dtype).min)) & (whole < int(ml_dtypes.iinfo(dtype).max) + 1)
    return np.ma.masked_array(np.where(fits, whole, 0).astype(dtype if dtype.kind in "iu" else int), ~fits)


def _roundings(x: np.ndarray, dtype: np.dtype) -> list[np.ndarray]:
    if dtype == np.float64:
        return [x.astype(np.float64)]
    rounded = [
        nearest(x.astype(by_way_of).astype(np.float64), dtype) for by_way_of in (np.float64, np.float32)
    ]
    clamped = [saturated(one, dtype) for one in rounded]
    if dtype.name == "float4_e2m1fn":
        return [np.ma.masked_array(one, np.isnan(one)) for one in clamped]
    beyond = np.nan if dtype.name == "float8_e4m3fn" else np.inf
    overflowed = [
        np.where(np.abs(one) > float(ml_dtypes.finfo(dtype).max), one * beyond, one) for one in rounded
    ]
    return clamped + overflowed if dtype.name in SMALL_FLOATS else overflowed
