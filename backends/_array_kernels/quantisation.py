import math

import ml_dtypes
import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.small import decoded, encoded
from optest.backends._families import Family
from optest.backends._precision import HALVES, SMALL, SMALL_FLOATS
from optest.backends._rules import (
    Plan,
    floating,
    has_shape,
    normal_axis,
    require,
    rule,
    same_dtype,
    with_extent,
)
from optest.backends._types import Array, Shape

kernels = Family()


@rule("quantize")
def quantize_rule(x: Array, scale: Array, zero_point: Array, *, axis: int | None) -> Plan:
    floating(x=x, scale=scale)
    _quantised(zero_point=zero_point)
    limits = (ml_dtypes.finfo if zero_point.dtype in SMALL_FLOATS else ml_dtypes.iinfo)(zero_point.dtype)
    return _by_channel(x, scale, zero_point, axis) | {"bounds": (float(limits.min), float(limits.max))}


@kernels.op("quantize")
def quantize(
    xp: Namespace,
    x: Array,
    scale: Array,
    zero_point: Array,
    *,
    planes: tuple[int, ...],
    bounds: tuple[float, float],
) -> Array:
    dtype, steps = zero_point.dtype, x.reshape(planes) / scale.ravel()[:, None]
    steps = (steps if dtype in SMALL_FLOATS else xp.rint(steps)) + decoded(xp, zero_point).ravel()[:, None]
    steps = xp.clip(steps, *bounds).reshape(x.shape)
    return encoded(xp, steps, dtype) if dtype in SMALL else steps.astype(dtype)


@rule("dequantize")
def dequantize_rule(x: Array, scale: Array, zero_point: Array, *, axis: int | None) -> Plan:
    floating(scale=scale)
    _quantised(x=x, zero_point=zero_point)
    return _by_channel(x, scale, zero_point, axis)


@kernels.op("dequantize")
def dequantize(xp: Namespace, x: Array, scale: Array, zero_point: Array, *, planes: tuple[int, ...]) -> Array:
    steps = decoded(xp, x).reshape(planes).astype(scale.dtype) - decoded(xp, zero_point).ravel()[:, None]
    return (steps * scale.ravel()[:, None]).reshape(x.shape)


def _quantised(**tensors: Array) -> None:
    for name, tensor in tensors.items():
        if tensor.dtype != np.int8 and tensor.dtype not in SMALL:
            raise TypeError(f"{name} must be int8, a float8 or a 4-bit type, not {tensor.dtype}")
    same_dtype(**tensors)


def _by_channel(x: Array, scale: Array, zero_point: Array, axis: int | None) -> Plan:
    """`planes` is x's shape as [outer, channels, inner], with one scale for each channel."""
    has_shape(scale.shape, zero_point=zero_point)
    if axis is None:
        require(scale.shape in ((), (1,)), f"without an axis there is one scale, not {scale.shape}")
        return {"planes": (1, 1, x.size)}
    axis = normal_axis(axis, x.ndim)
    has_shape([x.shape[axis]], scale=scale)
    return {"planes": (math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :]))}


@rule("block_quantize")
def block_quantize_rule(x: Array, *, block_size: int, axis: int, dtype: np.dtype) -> Plan:
    _microscaled(dtype, x.dtype)
    return _by_block(x, block_size, axis) | {"largest": float(ml_dtypes.finfo(dtype).max)}


@kernels.op("block_quantize")
def block_quantize(
    xp: Namespace, x: Array, *, planes: Shape, scales: Shape, block_size: int, dtype: np.dtype, largest: float
) -> tuple[Array, Array]:
    """E8M0 is float32's exponent field, so the largest field in a block is its code, but for a shift."""
    blocks = _in_blocks(xp, x, planes, block_size)
    fields = ((blocks.view(xp.int32) >> 23) & 255).max(2, keepdims=True)
    codes = xp.where(fields == 255, fields, xp.maximum(fields - int(math.log2(largest)), 0))
    steps = xp.clip(xp.ldexp(blocks.astype(xp.float64), 127 - codes), -largest, largest)
    return encoded(xp, _from_blocks(steps, planes, x.shape), dtype), codes.astype(xp.uint8).reshape(scales)


@rule("block_dequantize")
def block_dequantize_rule(x: Array, scale: Array, *, block_size: int, axis: int, dtype: np.dtype) -> Plan:
    _microscaled(x.dtype, dtype)
    if scale.dtype != np.uint8:
        raise TypeError(f"scale must hold E8M0 codes as uint8, not {scale.dtype}")
    plan = _by_block(x, block_size, axis)
    has_shape(plan["scales"], scale=scale)
    return plan


@kernels.op("block_dequantize")
def block_dequantize(
    xp: Namespace, x: Array, scale: Array, *, planes: Shape, block_size: int, dtype: np.dtype
) -> Array:
    blocks = _in_blocks(xp, decoded(xp, x), planes, block_size)
    codes = scale.astype(xp.int32).reshape(with_extent(blocks.shape, 2, 1))
    values = xp.where(codes == 255, np.nan, xp.ldexp(blocks, codes - 127))
    return _from_blocks(values, planes, x.shape).astype(dtype)


def _microscaled(element: np.dtype, wide: np.dtype) -> None:
    if element not in SMALL_FLOATS:
        raise TypeError(f"the elements must be a float8 or float4_e2m1fn, not {element}")
    if wide not in (*HALVES, np.float32):
        raise TypeError(f"blocks stand for float16, bfloat16 or float32, not {wide}")


def _by_block(x: Array, block_size: int, axis: int) -> Plan:
    """`planes` is x's shape as [outer, length, inner], and `scales` the shape of its scales."""
    require(block_size > 0, f"block_size must be positive, not {block_size}")
    axis = normal_axis(axis, x.ndim)
    planes = math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])
    return {"planes": planes, "scales": with_extent(x.shape, axis, -(-x.shape[axis] // block_size))}


def _in_blocks(xp: Namespace, x: Array, planes: Shape, block_size: int) -> Array:
    """As [outer, blocks, elements, inner], with zeros to fill the last block."""
    outer, length, inner = planes
    count, width = -(-length // block_size), max(min(block_size, length), 1)
    padded = xp.zeros((outer, count * width, inner), x.dtype)
    padded[:, :length] = x.reshape(planes)
    return padded.reshape(outer, count, width, inner)


def _from_blocks(blocks: Array, planes: Shape, shape: Shape) -> Array:
    outer, count, width, inner = blocks.shape
    return blocks.reshape(outer, count * width, inner)[:, : planes[1]].reshape(shape)
