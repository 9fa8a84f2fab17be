"""Products of floats go to BLAS."""

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import is_inexact
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.layout import folded, numbers

kernels = Family()


def biased(out: Array, bias: Array, axis: int) -> Array:
    """Add an optional bias along an axis of the dense array `out`, in place."""
    if bias is not None:
        _add_bias(folded(out, axis, axis + 1), bias)
    return out


@compiled
def _add_bias(out: Array, bias: Array) -> None:
    for outer in range(out.shape[0]):
        for channel in range(bias.size):
            for i in range(out.shape[2]):
                out[outer, channel, i] += bias[channel]


@kernels.op("matmul")
def matmul(x: Array, y: Array, *, left: Shape, right: Shape, product: Shape, shape: Shape) -> Array:
    if is_inexact(x):
        return x @ y
    matrices = x.reshape(left), y.reshape(right)
    stacks = [numbers(np.broadcast_to(each, product[:-2] + each.shape[-2:])) for each in matrices]
    out = np.zeros(product, np.int64)
    _integer_product(*(folded(each, -2, -1) for each in (*stacks, out)))
    return out.astype(x.dtype).reshape(shape)


@compiled
def _integer_product(x: Array, y: Array, out: Array) -> None:
    for stack in range(out.shape[0]):
        for i in range(out.shape[1]):
            for k in range(y.shape[1]):
                for j in range(out.shape[2]):
                    out[stack, i, j] += x[stack, i, k] * y[stack, k, j]


@kernels.grad("matmul")
def matmul_grad(dout: Array, x: Array, y: Array, *, left: Shape, right: Shape, product: Shape) -> Gradients:
    dx = unbroadcast(dout.reshape(product) @ y.reshape(right).mT, left)
    dy = unbroadcast(x.reshape(left).mT @ dout.reshape(product), right)
    return {"x": dx.reshape(x.shape), "y": dy.reshape(y.shape)}


@kernels.op("linear")
def linear(x: Array, weight: Array, bias: Array, *, shape: Shape) -> Array:
    return biased(folded(x, -1) @ weight.T, bias, 1).reshape(shape)


@kernels.grad("linear")
def linear_grad(dout: Array, x: Array, weight: Array, bias: Array) -> Gradients:
    g = folded(dout, -1)
    dx, dweight = (g @ weight).reshape(x.shape), g.T @ folded(x, -1)
    return {"x": dx, "weight": dweight, "bias": unbroadcast(g, g.shape[1:])}


@kernels.op("addmm")
def addmm(x: Array, mat1: Array, mat2: Array, *, beta: float, alpha: float) -> Array:
    return mapped(_scaled_sum, mat1 @ mat2, x, attrs=(float(alpha), float(beta)))


def _scaled_sum(product: float, x: float, alpha: float, beta: float) -> float:
    return alpha * product + beta * x if beta else alpha * product


@kernels.grad("addmm")
def addmm_grad(dout: Array, x: Array, mat1: Array, mat2: Array, *, beta: float, alpha: float) -> Gradients:
    dx = beta * unbroadcast(dout, x.shape)
    return {"x": dx, "mat1": alpha * (dout @ mat2.T), "mat2": alpha * (mat1.T @ dout)}
