import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import products_before, unbroadcast
from optest.backends._array_kernels._support.matrices import solved, substituted
from optest.backends._families import Family
from optest.backends._rules import Plan, inexact, require, rule
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


@rule("inv", "det")
def square_rule(x: Array) -> None:
    inexact(x=x)
    require(x.ndim >= 2 and x.shape[-1] == x.shape[-2], f"x must hold square matrices, not be {x.shape}")


def _system_plan(x: Array, y: Array, right_side: Shape, axis: int) -> Plan:
    """`right_side` is the shape of y as matrices, whose `axis` is contracted."""
    square_rule(x)
    inexact(x=x, y=y)
    require(
        len(right_side) >= 2 and right_side[axis] == x.shape[-1], f"y, {y.shape}, does not fit x, {x.shape}"
    )
    return {"right_side": right_side, "batch": np.broadcast_shapes(x.shape[:-2], right_side[:-2])}


@rule("solve")
def solve_rule(x: Array, y: Array) -> Plan:
    return _system_plan(x, y, (*y.shape, 1) if y.ndim == 1 else y.shape, -2)


@kernels.op("solve")
def solve(xp: Namespace, x: Array, y: Array, *, right_side: Shape, batch: Shape) -> Array:
    return solved(xp, x, y.reshape(right_side)).reshape(batch + y.shape[-2:])


@kernels.grad("solve")
def solve_grad(
    xp: Namespace, dout: Array, x: Array, y: Array, *, right_side: Shape, batch: Shape, outputs: Array
) -> Gradients:
    shape = batch + right_side[-2:]
    dy = solved(xp, x.mT, dout.reshape(shape))
    dx = -(dy @ outputs.reshape(shape).mT)
    return {"x": unbroadcast(dx, x.shape), "y": unbroadcast(dy, right_side).reshape(y.shape)}


@rule("solve_triangular")
def solve_triangular_rule(x: Array, y: Array, *, upper: bool, left: bool, unitriangular: bool) -> Plan:
    return _system_plan(x, y, y.shape, -2 if left else -1)


def _part_read(xp: Namespace, x: Array, upper: bool, unitriangular: bool) -> Array:
    return xp.triu(x, int(unitriangular)) if upper else xp.tril(x, -int(unitriangular))


@kernels.op("solve_triangular")
def solve_triangular(
    xp: Namespace, x: Array, y: Array, *, upper: bool, left: bool, unitriangular: bool
) -> Array:
    triangle = _part_read(xp, x, upper, unitriangular)
    if unitriangular:
        triangle = triangle + xp.eye(x.shape[-1], dtype=x.dtype)
    if left:
        return substituted(xp, triangle, y, upper=upper)
    return substituted(xp, triangle.mT, y.mT, upper=not upper).mT


@kernels.grad("solve_triangular")
def solve_triangular_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    y: Array,
    *,
    upper: bool,
    left: bool,
    unitriangular: bool,
    outputs: Array,
) -> Gradients:
    dy = solve_triangular(xp, x.mT, dout, upper=not upper, left=left, unitriangular=unitriangular)
    dx = unbroadcast(-(dy @ outputs.mT if left else outputs.mT @ dy), x.shape)
    return {"x": _part_read(xp, dx, upper, unitriangular), "y": unbroadcast(dy, y.shape)}


@kernels.op("inv")
def inv(xp: Namespace, x: Array) -> Array:
    return solved(xp, x, xp.eye(x.shape[-1], dtype=x.dtype))


@kernels.grad("inv")
def inv_grad(xp: Namespace, dout: Array, x: Array, *, outputs: Array) -> Gradients:
    return {"x": -(outputs.mT @ dout @ outputs.mT)}


@kernels.op("det")
def det(xp: Namespace, x: Array) -> Array:
    return xp.linalg.det(x) if x.size else xp.ones(x.shape[:-2], x.dtype)


@kernels.grad("det")
def det_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    """The cofactors come from the SVD, which needs no division, and so serves a singular matrix too."""
    if not x.size:
        return {"x": xp.zeros_like(x)}
    u, s, vh = xp.linalg.svd(x)
    s = s.astype(np.float64)  # The large ones alone may overflow.
    others = products_before(xp, s) * products_before(xp, s[..., ::-1])[..., ::-1]
    cofactors = ((u * others.astype(x.dtype)[..., None, :]) @ vh).conj()
    return {"x": cofactors * (dout * xp.linalg.det(u @ vh))[..., None, None]}
