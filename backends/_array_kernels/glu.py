from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import sigmoid, sigmoid_slope, silu, silu_slope
from optest.backends._array_kernels.activation import gelu, gelu_grad
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_shape, normal_axis, one_of, require, rule, with_extent
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("glu")
def glu_rule(x: Array, *, axis: int) -> Plan:
    floating(x=x)
    axis = normal_axis(axis, x.ndim)
    require(x.shape[axis] % 2 == 0, f"axis {axis} of shape {x.shape} is odd, so it cannot be halved")
    return {"axis": axis, "shape": with_extent(x.shape, axis, x.shape[axis] // 2)}


@kernels.op("glu")
def glu(xp: Namespace, x: Array, *, axis: int) -> Array:
    value, gate = xp.split(x, 2, axis)
    return value * sigmoid(xp, gate)


@kernels.grad("glu")
def glu_grad(xp: Namespace, dout: Array, x: Array, *, axis: int) -> Gradients:
    value, gate = xp.split(x, 2, axis)
    return {"x": xp.concatenate([dout * sigmoid(xp, gate), value * sigmoid_slope(xp, gate) * dout], axis)}


@rule("swiglu")
def swiglu_rule(x: Array, y: Array) -> None:
    floating(x=x, y=y)
    has_shape(x.shape, y=y)


@kernels.op("swiglu")
def swiglu(xp: Namespace, x: Array, y: Array) -> Array:
    return silu(xp, x) * y


@kernels.grad("swiglu")
def swiglu_grad(xp: Namespace, dout: Array, x: Array, y: Array) -> Gradients:
    return {"x": silu_slope(xp, x) * y * dout, "y": silu(xp, x) * dout}


@rule("geglu")
def geglu_rule(x: Array, y: Array, *, approximate: str) -> None:
    swiglu_rule(x, y)
    one_of("approximate", approximate, "none", "tanh")


@kernels.op("geglu")
def geglu(xp: Namespace, x: Array, y: Array, *, approximate: str) -> Array:
    return gelu(xp, x, approximate=approximate) * y


@kernels.grad("geglu")
def geglu_grad(xp: Namespace, dout: Array, x: Array, y: Array, *, approximate: str) -> Gradients:
    dy = gelu(xp, x, approximate=approximate) * dout
    return gelu_grad(xp, dout * y, x, approximate=approximate) | {"y": dy}
