import math

from optest.backends._arguments import Plan, checks, floating, has_shape, require
from optest.backends._types import Array


@checks("layer_norm")
def layer_norm(x: Array, weight: Array, bias: Array, *, eps: float) -> None:
    floating(x=x, weight=weight, bias=bias)
    require(x.ndim > 0, "x must have an axis to normalise")
    has_shape(x.shape[-1:], weight=weight, bias=bias)


@checks("rms_norm")
def rms_norm(x: Array, weight: Array, *, eps: float) -> None:
    layer_norm(x, weight, None, eps=eps)


@checks("group_norm")
def group_norm(x: Array, weight: Array, bias: Array, *, groups: int, eps: float) -> Plan:
    batch, channels, area = _by_channel(x, weight=weight, bias=bias)
    require(groups > 0 and channels % groups == 0, f"{groups} groups do not divide {channels} channels")
    return {"grouped": (batch, groups, channels // groups, area)}


@checks("batch_norm")
def batch_norm(x: Array, mean: Array, var: Array, weight: Array, bias: Array, *, eps: float) -> Plan:
    planes = _by_channel(x, mean=mean, var=var, weight=weight, bias=bias)
    require((mean is None) == (var is None), "give both mean and var, or neither")
    return {"planes": planes}


def _by_channel(x: Array, **vectors: Array) -> tuple[int, int, int]:
    floating(x=x, **vectors)
    require(x.ndim >= 2, f"x must be [batch, channels, ...], not {x.shape}")
    has_shape(x.shape[1:2], **vectors)
    return x.shape[0], x.shape[1], math.prod(x.shape[2:])
