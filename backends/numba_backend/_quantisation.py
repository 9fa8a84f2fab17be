from typing import Any

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import SMALL, SMALL_FLOATS
from optest.backends._types import Array, Shape
from optest.backends.numba_backend._support.elementwise import Formula, mapped
from optest.backends.numba_backend._support.small import decoded, encoded

kernels = Family()


def _by_channel(
    formula: Formula, x: Array, scale: Array, zero_point: Array, planes: Shape, **options: Any
) -> Array:
    columns = scale.ravel()[:, None], decoded(zero_point).ravel()[:, None]
    return mapped(formula, decoded(x).reshape(planes), *columns, **options).reshape(x.shape)


@kernels.op("quantize")
def quantize(
    x: Array, scale: Array, zero_point: Array, *, planes: Shape, bounds: tuple[float, float]
) -> Array:
    dtype = zero_point.dtype
    if dtype in SMALL_FLOATS:
        return encoded(_by_channel(_clamped, x, scale, zero_point, planes, attrs=bounds), dtype)
    steps = _by_channel(_quantized, x, scale, zero_point, planes, attrs=bounds, dtype=np.int8)
    return encoded(steps, dtype) if dtype in SMALL else steps


def _clamped(x: float, scale: float, zero_point: float, least: float, most: float) -> float:
    return np.minimum(most, np.maximum(least, x / scale + zero_point))


def _quantized(x: float, scale: float, zero_point: int, least: float, most: float) -> int:
    return int(min(most, max(least, np.rint(x / scale) + zero_point)))


@kernels.op("dequantize")
def dequantize(x: Array, scale: Array, zero_point: Array, *, planes: Shape) -> Array:
    return _by_channel(
        lambda x, scale, zero: (x - zero) * scale, x, scale, zero_point, planes, dtype=scale.dtype
    )
