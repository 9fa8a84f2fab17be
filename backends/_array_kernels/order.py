"""Sorting is stable in both directions, and NaN counts as the largest value."""

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._types import Array, Gradients

kernels = Family()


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
