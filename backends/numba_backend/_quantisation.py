import math
from typing import Any

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import SMALL, SMALL_FLOATS
from optest.backends._types import Array, Shape
from optest.backends.numba_backend._support.compiler import compiled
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


@kernels.op("block_quantize")
def block_quantize(
    x: Array, *, planes: Shape, scales: Shape, block_size: int, dtype: np.dtype, largest: float
) -> tuple[Array, Array]:
    steps, codes = np.empty(planes), np.empty(scales, np.uint8)
    _scale_blocks(x.reshape(planes), block_size, largest, steps, _by_plane(codes, planes, block_size))
    return encoded(steps.reshape(x.shape), dtype), codes


def _by_plane(scale: Array, planes: Shape, block_size: int) -> Array:
    return scale.reshape(planes[0], -(-planes[1] // block_size), planes[2])


@compiled
def _scale_blocks(x: Array, block_size: int, largest: float, steps: Array, codes: Array) -> None:
    for outer, block, inner in np.ndindex(codes.shape):
        start, stop = block * block_size, min((block + 1) * block_size, x.shape[1])
        peak = 0.0
        for i in range(start, stop):
            peak = np.maximum(peak, abs(x[outer, i, inner]))
        exponent = max(math.frexp(peak)[1] - math.frexp(largest)[1], -127) if peak else -127
        codes[outer, block, inner] = exponent + 127 if peak < math.inf else 255
        factor = math.ldexp(1.0, -exponent)
        for i in range(start, stop):
            steps[outer, i, inner] = min(max(x[outer, i, inner] * factor, -largest), largest)


@kernels.op("block_dequantize")
def block_dequantize(x: Array, scale: Array, *, planes: Shape, block_size: int, dtype: np.dtype) -> Array:
    out = decoded(x)
    _unscale_blocks(out.reshape(planes), _by_plane(scale, planes, block_size), block_size)
    return out.astype(dtype, copy=False)


@compiled
def _unscale_blocks(values: Array, codes: Array, block_size: int) -> None:
    for outer, block, inner in np.ndindex(codes.shape):
        code = np.int64(codes[outer, block, inner])
        factor = math.ldexp(1.0, int(code) - 127) if code < 255 else math.nan
        for i in range(block * block_size, min((block + 1) * block_size, values.shape[1])):
            values[outer, i, inner] *= factor
