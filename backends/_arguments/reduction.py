import math
from typing import TypeAlias

from optest.backends._arguments import Plan, checks, floating, normal_axes, require
from optest.backends._types import Array

Axis: TypeAlias = int | tuple[int, ...] | None


@checks("sum", "prod")
def total(x: Array, *, axis: Axis, keepdims: bool) -> Plan:
    """`shape` is the output's, `kept` is that shape under keepdims, and `count` terms make each element."""
    axes = tuple(sorted(normal_axes(axis, x.ndim)))
    kept = tuple(1 if each in axes else extent for each, extent in enumerate(x.shape))
    dropped = tuple(extent for each, extent in enumerate(x.shape) if each not in axes)
    count = math.prod(x.shape[each] for each in axes)
    return {"axes": axes, "kept": kept, "shape": kept if keepdims else dropped, "count": count}


@checks("mean", "logsumexp")
def of_floats(x: Array, *, axis: Axis, keepdims: bool) -> Plan:
    floating(x=x)
    return total(x, axis=axis, keepdims=keepdims)


@checks("max", "min", "argmax", "argmin")
def extreme(x: Array, *, axis: Axis, keepdims: bool) -> Plan:
    plan = total(x, axis=axis, keepdims=keepdims)
    require(plan["count"] > 0, f"there is nothing to choose from along axis {axis} of shape {x.shape}")
    return plan


@checks("var")
def var(x: Array, *, axis: Axis, keepdims: bool, correction: float) -> Plan:
    plan = of_floats(x, axis=axis, keepdims=keepdims)
    freedom = float(plan["count"] - correction)
    return plan | {"freedom": freedom if freedom > 0 else math.nan}
