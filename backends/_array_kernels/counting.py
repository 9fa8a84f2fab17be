"""Reductions of whether elements are other than zero."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels.reduction import Axis, total_rule
from optest.backends._families import Family
from optest.backends._rules import Plan, rule
from optest.backends._types import Array, Axes

kernels = Family()


@rule("any", "all", "count_nonzero")
def counting_rule(x: Array, *, axis: Axis, keepdims: bool) -> Plan:
    return total_rule(x, axis=axis, keepdims=keepdims)


@kernels.op("any")
def any_nonzero(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool) -> Array:
    return (x != 0).any(axes, keepdims=keepdims)


@kernels.op("all")
def all_nonzero(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool) -> Array:
    return (x != 0).all(axes, keepdims=keepdims)


@kernels.op("count_nonzero")
def count_nonzero(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool, count: int) -> Array:
    return count - (x == 0).sum(axes, xp.int64, keepdims=keepdims)
