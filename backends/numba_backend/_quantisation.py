from typing import Any

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Shape
from optest.backends.numba_backend._support.elementwise import Formula, mapped

kernels = Family()


def _by_channel(
    formula: Formula, x: Array, scale: Array, zero_point: Array, planes: Shape, dtype: Any
) -> Array:
    columns = scale.ravel()[:, None], zero_point.ravel()[:, None]
    return mapped(formula, x.reshape(planes), *columns, dtype=dtype).reshape(x.shape)


@kernels.op("quantize")
def quantize(x: Array, scale: Array, zero_point: Array, *, planes: Shape) -> Array:
    return _by_channel(_quantized, x, scale, zero_point, planes, np.int8)


def _quantized(x: float, scale: float, zero_point: int) -> int:
    return int(min(127.0, max(-128.0, np.rint(x / scale) + zero_point)))


@kernels.op("dequantize")
def dequantize(x: Array, scale: Array, zero_point: Array, *, planes: Shape) -> Array:
    return _by_channel(lambda x, scale, zero: (x - zero) * scale, x, scale, zero_point, planes, scale.dtype)
