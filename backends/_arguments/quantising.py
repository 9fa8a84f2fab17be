import math

import numpy as np

from optest.backends._arguments import Plan, checks, floating, has_shape, normal_axis, require
from optest.backends._types import Array


@checks("quantize")
def quantize(x: Array, scale: Array, zero_point: Array, *, axis: int | None) -> Plan:
    floating(x=x, scale=scale)
    _int8(zero_point=zero_point)
    return _by_channel(x, scale, zero_point, axis)


@checks("dequantize")
def dequantize(x: Array, scale: Array, zero_point: Array, *, axis: int | None) -> Plan:
    floating(scale=scale)
    _int8(x=x, zero_point=zero_point)
    return _by_channel(x, scale, zero_point, axis)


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
