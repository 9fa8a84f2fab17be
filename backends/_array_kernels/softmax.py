from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support import formulas
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, normal_axis, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("softmax", "log_softmax")
def softmax_rule(x: Array, *, axis: int) -> Plan:
    floating(x=x)
    return {"axis": normal_axis(axis, x.ndim)}


@kernels.op("softmax")
def softmax(xp: Namespace, x: Array, *, axis: int) -> Array:
    return formulas.softmax(xp, x, (axis,))


@kernels.grad("softmax")
def softmax_grad(xp: Namespace, dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": formulas.softmax_adjoint(dout, softmax(xp, x, axis=axis), axis)}


@kernels.op("log_softmax")
def log_softmax(xp: Namespace, x: Array, *, axis: int) -> Array:
    return formulas.log_softmax(xp, x, axis)


@kernels.grad("log_softmax")
def log_softmax_grad(xp: Namespace, dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": dout - softmax(xp, x, axis=axis) * dout.sum(axis, keepdims=True)}
