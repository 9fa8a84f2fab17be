"""Norms with a weight and a bias for each channel."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import centred, mean_over
from optest.backends._array_kernels._support.norms import (
    affine,
    affine_gradients,
    standardise,
    standardise_grad,
)
from optest.backends._families import Family
from optest.backends._precision import widen
from optest.backends._rules import Plan, floating, has_shape, require, rule
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


@rule("group_norm")
def group_norm_rule(x: Array, weight: Array, bias: Array, *, groups: int, eps: float) -> Plan:
    batch, channels, area = _by_channel(x, weight=weight, bias=bias)
    require(groups > 0 and channels % groups == 0, f"{groups} groups do not divide {channels} channels")
    return {"grouped": (batch, groups, channels // groups, area)}


@rule("instance_norm")
def instance_norm_rule(x: Array, weight: Array, bias: Array, *, eps: float) -> Plan:
    """It is group_norm with a group for each channel."""
    batch, channels, area = _by_channel(x, weight=weight, bias=bias)
    require(x.ndim >= 3, f"x must have positions after its channels, but has the shape {x.shape}")
    return {"grouped": (batch, channels, 1, area)}


@kernels.op("group_norm", "instance_norm")
def group_norm(xp: Namespace, x: Array, weight: Array, bias: Array, *, grouped: Shape, eps: float) -> Array:
    return standardise(xp, x.reshape(grouped), weight, bias, (2, 3), (*grouped[1:3], 1), eps).reshape(x.shape)


@kernels.grad("group_norm", "instance_norm")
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


@rule("batch_norm_training")
def training_rule(
    x: Array,
    running_mean: Array,
    running_var: Array,
    weight: Array,
    bias: Array,
    *,
    momentum: float,
    eps: float,
    unbiased: bool,
) -> Plan:
    """`inflation` takes the batch's biased variance to the one that is recorded."""
    planes = _by_channel(x, running_mean=running_mean, running_var=running_var, weight=weight, bias=bias)
    count = planes[0] * planes[2]
    require(count > 1, f"training takes more than one value for each channel, but x has the shape {x.shape}")
    return {"planes": planes, "inflation": count / (count - 1) if unbiased else 1.0}


@kernels.op("batch_norm_training", raw=True)
def training(
    xp: Namespace,
    x: Array,
    running_mean: Array,
    running_var: Array,
    weight: Array,
    bias: Array,
    *,
    planes: Shape,
    momentum: float,
    eps: float,
    inflation: float,
) -> Array:
    values = widen(x).reshape(planes)
    deviations = centred(values, (0, 2))
    var = mean_over(deviations * deviations, (0, 2))
    for running, new in ((running_mean, mean_over(values, (0, 2))), (running_var, inflation * var)):
        running[...] = ((1 - momentum) * widen(running) + momentum * new.ravel()).astype(running.dtype)
    weight, bias = (None if one is None else widen(one) for one in (weight, bias))
    out = affine(deviations / xp.sqrt(var + eps), weight, bias, (planes[1], 1))
    return out.reshape(x.shape).astype(x.dtype, copy=False)


@kernels.grad("batch_norm_training")
def training_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    running_mean: Array,
    running_var: Array,
    weight: Array,
    bias: Array,
    *,
    planes: Shape,
    eps: float,
) -> Gradients:
    return batch_norm_grad(xp, dout, x, None, None, weight, bias, planes=planes, eps=eps)


def _by_channel(x: Array, **vectors: Array) -> tuple[int, int, int]:
    floating(x=x, **vectors)
    require(x.ndim >= 2, f"x must be [batch, channels, ...], not {x.shape}")
    has_shape(x.shape[1:2], **vectors)
    return x.shape[0], x.shape[1], math.prod(x.shape[2:])
