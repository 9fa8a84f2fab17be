from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import merged, unbroadcast
from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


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
