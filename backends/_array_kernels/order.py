"""A sort is the top k of everything. It is stable in both directions, and NaN counts as the largest value."""

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._rules import Plan, normal_axis, ordered, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("sort")
def sort_rule(x: Array, *, axis: int, descending: bool) -> Plan:
    ordered(x=x)
    axis = normal_axis(axis, x.ndim)
    return {"axis": axis, "k": x.shape[axis], "largest": descending}


@rule("topk")
def topk_rule(x: Array, *, k: int, axis: int, largest: bool) -> Plan:
    ordered(x=x)
    axis = normal_axis(axis, x.ndim)
    require(0 <= k <= x.shape[axis], f"k = {k} is outside [0, {x.shape[axis]}]")
    return {"axis": axis}


@kernels.op("sort", "topk")
def topk(xp: Namespace, x: Array, *, k: int, axis: int, largest: bool) -> tuple[Array, Array]:
    rows = x.swapaxes(axis, -1)
    if x.size == 0:
        order = xp.zeros(rows.shape, xp.int64)
    elif largest:
        order = rows.shape[-1] - 1 - xp.argsort(rows[..., ::-1], -1, "stable")[..., ::-1]
    else:
        order = xp.argsort(rows, -1, "stable")
    indices = order[..., :k].swapaxes(axis, -1).astype(xp.int64)
    return xp.take_along_axis(x, indices, axis), indices


@kernels.grad("sort", "topk", raw=True)
def topk_grad(xp: Namespace, dout: Array, x: Array, *, axis: int, outputs: tuple[Array, Array]) -> Gradients:
    dx = xp.zeros(x.shape, x.dtype)
    xp.put_along_axis(dx, outputs[1], dout, axis)
    return {"x": dx}
