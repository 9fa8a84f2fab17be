import math

import ml_dtypes
import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.small import decoded, encoded
from optest.backends._families import Family
from optest.backends._precision import SMALL, SMALL_FLOATS
from optest.backends._rules import Plan, floating, has_shape, normal_axis, require, rule, same_dtype
from optest.backends._types import Array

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
