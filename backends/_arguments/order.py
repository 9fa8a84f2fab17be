"""A sort is the top k of everything."""

from optest.backends._arguments import Plan, checks, normal_axis, require
from optest.backends._types import Array


@checks("sort")
def sort(x: Array, *, axis: int, descending: bool) -> Plan:
    axis = normal_axis(axis, x.ndim)
    return {"axis": axis, "k": x.shape[axis], "largest": descending}


@checks("topk")
def topk(x: Array, *, k: int, axis: int, largest: bool) -> Plan:
    axis = normal_axis(axis, x.ndim)
    require(0 <= k <= x.shape[axis], f"k = {k} is outside [0, {x.shape[axis]}]")
    return {"axis": axis}
