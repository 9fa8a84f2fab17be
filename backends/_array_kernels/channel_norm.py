"""Norms with a weight and a bias for each channel."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.norms import (
    affine,
    affine_gradients,
    standardise,
    standardise_grad,
)
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_shape, require, rule
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


@rule("group_norm")
def group_norm_rule(x: Array, weight: Array, bias: Array, *, groups: int, eps: float) -> Plan:
    batch, channels, area = _by_channel(x, weight=weight, bias=bias)
    require(groups > 0 and channels % groups == 0, f"{groups} groups do not divide {channels} channels")
    return {"grouped": (batch, groups, channels // groups, area)}


@kernels.op("group_norm")
def group_norm(xp: Namespace, x: Array, weight: Array, bias: Array, *, grouped: Shape, eps: float) -> Array:
    return standardise(xp, x.reshape(grouped), weight, bias, (2, 3), (*grouped[1:3], 1), eps).reshape(x.shape)


@kernels.grad("group_norm")
def group_norm_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, grouped: Shape, eps: float
) -> Gradients:
    channels = (*grouped[1:3], 1)
    gradients = standardise_grad(xp, dout.reshape(grouped), x.reshape(grouped), weight, (2, 3), channels, eps)
    return gradients | {"x": gradients["x"].reshape(x.shape)}


@rule("batch_norm")
def batch_norm_rule(x: Array, mean: Array, var: Array, weight: Array, bias: Array, *, eps: float) -> Plan:
    planes = _by_channel(x, mean=mean, var=var, weight=weight, bias=bias)
    require((mean is None) == (var is None), "give both mean and var, or neither")
    return {"planes": planes}


@kernels.op("batch_norm")
def batch_norm(
    xp: Namespace, x: Array, mean: Array, var: Array, weight: Array, bias: Array, *, planes: Shape, eps: float
) -> Array:
    channels = (planes[1], 1)
    if mean is None:
        return standardise(xp, x.reshape(planes), weight, bias, (0, 2), channels, eps).reshape(x.shape)
    unit = (x.reshape(planes) - mean[:, None]) / xp.sqrt(var + eps)[:, None]
    return affine(unit, weight, bias, channels).reshape(x.shape)


@kernels.grad("batch_norm")
def batch_norm_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    mean: Array,
    var: Array,
    weight: Array,
    bias: Array,
    *,
    planes: Shape,
    eps: float,
) -> Gradients:
    channels, dout = (planes[1], 1), dout.reshape(planes)
    if mean is None:
        gradients = standardise_grad(xp, dout, x.reshape(planes), weight, (0, 2), channels, eps)
    else:
        spread = xp.sqrt(var + eps)[:, None]
        unit = (x.reshape(planes) - mean[:, None]) / spread
        gradients = {"x": affine(dout, weight, None, channels) / spread} | affine_gradients(
            dout, unit, channels
        )
    return gradients | {"x": gradients["x"].reshape(x.shape)}


def _by_channel(x: Array, **vectors: Array) -> tuple[int, int, int]:
    floating(x=x, **vectors)
    require(x.ndim >= 2, f"x must be [batch, channels, ...], not {x.shape}")
    has_shape(x.shape[1:2], **vectors)
    return x.shape[0], x.shape[1], math.prod(x.shape[2:])
