import math

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_shape, normal_axis, require, rule
from optest.backends._types import Array

kernels = Family()


@rule("quantize")
def quantize_rule(x: Array, scale: Array, zero_point: Array, *, axis: int | None) -> Plan:
    floating(x=x, scale=scale)
    _int8(zero_point=zero_point)
    return _by_channel(x, scale, zero_point, axis)


@kernels.op("quantize")
def quantize(xp: Namespace, x: Array, scale: Array, zero_point: Array, *, planes: tuple[int, ...]) -> Array:
    steps = xp.rint(x.reshape(planes) / scale.ravel()[:, None]) + zero_point.ravel()[:, None]
    return xp.clip(steps, -128, 127).astype(xp.int8).reshape(x.shape)


@rule("dequantize")
def dequantize_rule(x: Array, scale: Array, zero_point: Array, *, axis: int | None) -> Plan:
    floating(scale=scale)
    _int8(x=x, zero_point=zero_point)
    return _by_channel(x, scale, zero_point, axis)


@kernels.op("dequantize")
def dequantize(xp: Namespace, x: Array, scale: Array, zero_point: Array, *, planes: tuple[int, ...]) -> Array:
    steps = x.reshape(planes).astype(scale.dtype) - zero_point.ravel()[:, None]
    return (steps * scale.ravel()[:, None]).reshape(x.shape)


def _int8(**tensors: Array) -> None:
    for name, tensor in tensors.items():
        if tensor.dtype != np.int8:
            raise TypeError(f"{name} must be int8, not {tensor.dtype}")


def _by_channel(x: Array, scale: Array, zero_point: Array, axis: int | None) -> Plan:
    """`planes` is x's shape as [outer, channels, inner], with one scale for each channel."""
    has_shape(scale.shape, zero_point=zero_point)
    if axis is None:
        require(scale.shape in ((), (1,)), f"without an axis there is one scale, not {scale.shape}")
        return {"planes": (1, 1, x.size)}
    axis = normal_axis(axis, x.ndim)
    has_shape([x.shape[axis]], scale=scale)
    return {"planes": (math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :]))}
