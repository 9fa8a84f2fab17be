from typing import Any

import ml_dtypes
import numpy as np

from optest import AnyOf
from optest.specs.unary.formats import nearest, saturated, turning_points


def _along(parameter: np.ndarray, x: np.ndarray, axis: int | None) -> np.ndarray:
    trailing = 0 if axis is None else x.ndim - 1 - axis % x.ndim
    return parameter.astype(float).reshape(parameter.shape + (1,) * trailing)


def quantize(
    x: np.ndarray,
    scale: np.ndarray,
    zero_point: np.ndarray,
    *,
    axis: int | None,
    case_dtype: np.dtype,
    input_dtypes: dict[str, np.dtype],
) -> Any:
    scale, zero_point, dtype = _along(scale, x, axis), _along(zero_point, x, axis), input_dtypes["zero_point"]
    is_exact = np.frexp(scale)[0] == 0.5
    slack = np.where(is_exact, 0, 1.5 * float(ml_dtypes.finfo(case_dtype).eps))
    level, *others = (
        saturated(nearest(np.nan_to_num(x / scale * (1 + side * slack)), dtype) + zero_point, dtype)
        for side in (0, -1, -0.5, 0.5, 1)
    )
    return AnyOf(np.ma.array(level, mask=np.isnan(x)), *others)


def at_every_turn(
    rng: Any, inputs: dict[str, Any], attrs: Any, *, case_dtype: np.dtype, input_dtypes: dict[str, np.dtype]
) -> dict[str, np.ndarray]:
    turns = rng.permuted(turning_points(input_dtypes["zero_point"], case_dtype))
    return {"x": np.resize(turns, inputs["x"].shape) * inputs["scale"]}


def dequantize(x: np.ndarray, scale: np.ndarray, zero_point: np.ndarray, *, axis: int | None) -> np.ndarray:
    return (x - _along(zero_point, x, axis)) * _along(scale, x, axis)
