import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import merged, unbroadcast
from optest.backends._families import Family
from optest.backends._rules import Plan, broadcasts_to, has_rank, has_shape, inexact, numeric, require, rule
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


@rule("matmul")
def matmul_rule(x: Array, y: Array) -> Plan:
    """`left`, `right` and `product` are the shapes once a vector is taken as a row or a column."""
    numeric(x=x, y=y)
    require(x.ndim > 0 and y.ndim > 0, "rank 0 has no matrix product")
    left = x.shape if x.ndim > 1 else (1, *x.shape)
    right = y.shape if y.ndim > 1 else (*y.shape, 1)
    require(left[-1] == right[-2], f"shapes {x.shape} and {y.shape} differ in the contracted extent")
    batch = np.broadcast_shapes(left[:-2], right[:-2])
    shape = (*batch, *x.shape[-2:-1], *(y.shape[-1:] if y.ndim > 1 else ()))
    return {"left": left, "right": right, "product": (*batch, left[-2], right[-1]), "shape": shape}


@kernels.op("matmul")
def matmul(xp: Namespace, x: Array, y: Array, *, left: Shape, right: Shape, shape: Shape) -> Array:
    return (x.reshape(left) @ y.reshape(right)).reshape(shape)


@kernels.grad("matmul")
def matmul_grad(
    xp: Namespace, dout: Array, x: Array, y: Array, *, left: Shape, right: Shape, product: Shape
) -> Gradients:
    g = dout.reshape(product)
    dx, dy = g @ y.reshape(right).mT, x.reshape(left).mT @ g
    return {"x": unbroadcast(dx, left).reshape(x.shape), "y": unbroadcast(dy, right).reshape(y.shape)}


@rule("linear")
def linear_rule(x: Array, weight: Array, bias: Array) -> Plan:
    inexact(x=x, weight=weight, bias=bias)
    has_rank(2, weight=weight)
    require(x.shape[-1:] == weight.shape[1:], f"x is {x.shape}, but weight is [out, in] = {weight.shape}")
    has_shape(weight.shape[:1], bias=bias)
    return {"shape": (*x.shape[:-1], weight.shape[0])}


@kernels.op("linear")
def linear(xp: Namespace, x: Array, weight: Array, bias: Array, *, shape: Shape) -> Array:
    out = merged(x, 0, -1) @ weight.T
    if bias is not None:
        out += bias
    return out.reshape(shape)


@kernels.grad("linear")
def linear_grad(xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array) -> Gradients:
    g = merged(dout, 0, -1)
    return {"x": (g @ weight).reshape(x.shape), "weight": g.T @ merged(x, 0, -1), "bias": g.sum(0)}


@rule("addmm")
def addmm_rule(x: Array, mat1: Array, mat2: Array, *, beta: float, alpha: float) -> None:
    inexact(x=x, mat1=mat1, mat2=mat2)
    has_rank(2, mat1=mat1, mat2=mat2)
    has_shape((mat1.shape[1], mat2.shape[1]), mat2=mat2)
    broadcasts_to((mat1.shape[0], mat2.shape[1]), x=x)


@kernels.op("addmm")
def addmm(xp: Namespace, x: Array, mat1: Array, mat2: Array, *, beta: float, alpha: float) -> Array:
    out = mat1 @ mat2
    if alpha != 1:
        out *= alpha
    if beta:
        out += x if beta == 1 else beta * x
    return out


@kernels.grad("addmm")
def addmm_grad(
    xp: Namespace, dout: Array, x: Array, mat1: Array, mat2: Array, *, beta: float, alpha: float
) -> Gradients:
    g = alpha * dout
    return {"x": unbroadcast(beta * dout, x.shape), "mat1": g @ mat2.T, "mat2": mat1.T @ g}
