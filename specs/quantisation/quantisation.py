from typing import Any

import ml_dtypes
import numpy as np

from optest import AnyOf


def _along(parameter: np.ndarray, x: np.ndarray, axis: int | None) -> np.ndarray:
    trailing = 0 if axis is None else x.ndim - 1 - axis % x.ndim
    return parameter.astype(float).reshape(parameter.shape + (1,) * trailing)


def quantize(
    x: np.ndarray, scale: np.ndarray, zero_point: np.ndarray, *, axis: int | None, case_dtype: np.dtype
) -> Any:
    scale, zero_point = _along(scale, x, axis), _along(zero_point, x, axis)
    is_exact = np.frexp(scale)[0] == 0.5
    slack = np.where(is_exact, 0, 1.5 * float(ml_dtypes.finfo(case_dtype).eps))
    nearest, *others = (
        np.clip(np.rint(np.nan_to_num(x / scale * (1 + side * slack))) + zero_point, -128, 127)
        for side in (0, -1, -0.5, 0.5, 1)
    )
    return AnyOf(np.ma.array(nearest, mask=np.isnan(x)), *others)


def dequantize(x: np.ndarray, scale: np.ndarray, zero_point: np.ndarray, *, axis: int | None) -> np.ndarray:
    return (x - _along(zero_point, x, axis)) * _along(scale, x, axis)
