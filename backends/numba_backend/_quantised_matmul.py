"""Floats are dequantised by a loop, and multiplied by BLAS."""

import numpy as np

from optest.backends._array_kernels.quantised_matmul import Spans
from optest.backends._families import Family
from optest.backends._precision import as_bytes, values_by_code
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import dense, folded
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("int8_matmul")
def int8_matmul(x: Array, y: Array) -> Array:
    out = np.zeros((len(x), y.shape[1]), np.int32)
    _integer_product(dense(x, np.int16), y, out)
    return out


@threaded("x", "out")
@compiled
def _integer_product(x: Array, y: Array, out: Array) -> None:
    for i in range(out.shape[0]):
        for k in range(y.shape[0]):
            factor = np.int32(x[i, k])
            for j in range(out.shape[1]):
                out[i, j] += np.int32(factor * np.int32(y[k, j]))


def _dequantised(x: Array, scale: Array, zero: Array, rows: int, columns: int) -> Array:
    """Tiles of `rows` by `columns` elements each have a scale, and a zero point in the same dtype."""
    out = np.empty(x.shape, scale.dtype)
    _by_tile(as_bytes(x), values_by_code(x.dtype).astype(scale.dtype), scale, zero, rows, columns, out)
    return out


@compiled
def _by_tile(
    codes: Array, values: Array, scale: Array, zero: Array, rows: int, columns: int, out: Array
) -> None:
    for i in range(out.shape[0]):
        for start in range(0, out.shape[1], columns):
            factor, offset = scale[i // rows, start // columns], zero[i // rows, start // columns]
            for j in range(start, min(start + columns, out.shape[1])):
                out[i, j] = (values[codes[i, j]] - offset) * factor


@kernels.op("scaled_matmul")
def scaled_matmul(
    x: Array,
    y: Array,
    x_scale: Array,
    y_scale: Array,
    bias: Array,
    *,
    x_spans: Spans,
    y_spans: Spans,
    out_dtype: np.dtype,
) -> Array:
    x_scale, y_scale = np.atleast_2d(x_scale, y_scale)
    left = _dequantised(x, x_scale, np.zeros_like(x_scale), x_spans.across, x_spans.along)
    right = _dequantised(y, y_scale, np.zeros_like(y_scale), y_spans.along, y_spans.across)
    return (left @ right if bias is None else left @ right + bias).astype(out_dtype, copy=False)


def _weights(weight: Array, scale: Array, zero_point: Array, group_size: int, middle: int) -> Array:
    zero = np.full_like(scale, middle) if zero_point is None else zero_point.astype(scale.dtype)
    return _dequantised(weight, scale, zero, 1, group_size)


@kernels.op("int4_matmul")
def int4_matmul(
    x: Array, weight: Array, scale: Array, zero_point: Array, *, group_size: int, middle: int
) -> Array:
    out = folded(x, -1) @ _weights(weight, scale, zero_point, group_size, middle).T
    return out.reshape(*x.shape[:-1], len(weight))


@kernels.grad("int4_matmul")
def int4_matmul_grad(
    dout: Array, x: Array, weight: Array, scale: Array, zero_point: Array, *, group_size: int, middle: int
) -> Gradients:
    return {
        "x": (folded(dout, -1) @ _weights(weight, scale, zero_point, group_size, middle)).reshape(x.shape)
    }
