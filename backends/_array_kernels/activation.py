import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import (
    sigmoid,
    sigmoid_slope,
    silu,
    silu_slope,
    softplus,
    unbroadcast,
)
from optest.backends._array_kernels.unary import define
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, inexact, one_of, require, rule
from optest.backends._types import Array, Gradients, Shape

kernels = Family()

_CUBIC = 0.044715
_STEEPNESS = 2 * math.sqrt(2 / math.pi)  # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel.
_SATURATED = 40  # Past this gelu's slope is 0 or 1, and powers of x would only overflow.
_SELU_SCALE, _SELU_DEPTH = 1.0507009873554805, 1.7580993408473768  # The second is scale times alpha.


def _hardswish_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return xp.where(x <= -3, 0, xp.where(x >= 3, g, g * (x + 1.5) / 3))


def _hardsigmoid_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return xp.where(xp.abs(x) < 3, g / 6, 0)


def _mish_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    soft = softplus(xp, x)
    return g * (xp.tanh(soft) + x * sigmoid(xp, x) * (4 * sigmoid_slope(xp, 2 * soft)))


def _selu(xp: Namespace, x: Array) -> Array:
    return xp.where(x > 0, _SELU_SCALE * x, _SELU_DEPTH * xp.expm1(x))


def _selu_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return g * xp.where(x > 0, _SELU_SCALE, _SELU_DEPTH * xp.exp(x))


@rule("sigmoid", "silu")
def inexact_rule(x: Array) -> None:
    inexact(x=x)


define(kernels, "sigmoid", sigmoid, lambda xp, g, x: g * sigmoid_slope(xp, x))
define(kernels, "silu", silu, lambda xp, g, x: g * silu_slope(xp, x))


@rule("relu", "log_sigmoid", "softplus", "hardswish", "hardsigmoid", "mish", "selu")
def plain_rule(x: Array) -> None:
    floating(x=x)


define(kernels, "relu", lambda xp, x: xp.maximum(x, 0), lambda xp, g, x: xp.where(x <= 0, 0, g))
define(kernels, "log_sigmoid", lambda xp, x: -softplus(xp, -x), lambda xp, g, x: g * sigmoid(xp, -x))
define(kernels, "softplus", softplus, lambda xp, g, x: g * sigmoid(xp, x))
define(kernels, "hardswish", lambda xp, x: x * (xp.clip(x + 3, 0, 6) / 6), _hardswish_gradient)
define(kernels, "hardsigmoid", lambda xp, x: xp.clip(x / 6 + 0.5, 0, 1), _hardsigmoid_gradient)
define(kernels, "mish", lambda xp, x: x * xp.tanh(softplus(xp, x)), _mish_gradient)
define(kernels, "selu", _selu, _selu_gradient)


@rule("gelu")
def gelu_rule(x: Array, *, approximate: str) -> None:
    floating(x=x)
    one_of("approximate", approximate, "none", "tanh")


@kernels.op("gelu")
def gelu(xp: Namespace, x: Array, *, approximate: str) -> Array:
    return x * (sigmoid(xp, _cubic(x)) if approximate == "tanh" else xp.special.ndtr(x))


@kernels.grad("gelu")
def gelu_grad(xp: Namespace, dout: Array, x: Array, *, approximate: str) -> Gradients:
    x = xp.clip(x, -_SATURATED, _SATURATED)
    if approximate == "tanh":
        gate, slope = (
            sigmoid(xp, _cubic(x)),
            sigmoid_slope(xp, _cubic(x)) * _STEEPNESS * (1 + 3 * _CUBIC * x * x),
        )
    else:
        gate, slope = xp.special.ndtr(x), xp.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return {"x": dout * (gate + x * slope)}


def _cubic(x: Array) -> Array:
    return _STEEPNESS * x * (1 + _CUBIC * x * x)


@rule("leaky_relu")
def leaky_relu_rule(x: Array, *, negative_slope: float) -> None:
    floating(x=x)


@kernels.op("leaky_relu")
def leaky_relu(xp: Namespace, x: Array, *, negative_slope: float) -> Array:
    return xp.where(x > 0, x, x * negative_slope)


@kernels.grad("leaky_relu")
def leaky_relu_grad(xp: Namespace, dout: Array, x: Array, *, negative_slope: float) -> Gradients:
    return {"x": xp.where(x > 0, dout, dout * negative_slope)}


@rule("elu")
def elu_rule(x: Array, *, alpha: float) -> None:
    floating(x=x)


@kernels.op("elu")
def elu(xp: Namespace, x: Array, *, alpha: float) -> Array:
    return xp.where(x > 0, x, alpha * xp.expm1(x))


@kernels.grad("elu")
def elu_grad(xp: Namespace, dout: Array, x: Array, *, alpha: float) -> Gradients:
    return {"x": xp.where(x > 0, dout, dout * alpha * xp.exp(x))}


@rule("celu")
def celu_rule(x: Array, *, alpha: float) -> None:
    floating(x=x)
    require(alpha != 0, "alpha must not be 0")


@kernels.op("celu")
def celu(xp: Namespace, x: Array, *, alpha: float) -> Array:
    return xp.where(x > 0, x, alpha * xp.expm1(x / alpha))


@kernels.grad("celu")
def celu_grad(xp: Namespace, dout: Array, x: Array, *, alpha: float) -> Gradients:
    return {"x": xp.where(x > 0, dout, dout * xp.exp(x / alpha))}


@rule("hardtanh")
def hardtanh_rule(x: Array, *, min_val: float, max_val: float) -> None:
    floating(x=x)
    require(min_val <= max_val, f"min_val, {min_val}, is above max_val, {max_val}")


@kernels.op("hardtanh")
def hardtanh(xp: Namespace, x: Array, *, min_val: float, max_val: float) -> Array:
    return xp.where(x < min_val, min_val, xp.where(x > max_val, max_val, x))


@kernels.grad("hardtanh")
def hardtanh_grad(xp: Namespace, dout: Array, x: Array, *, min_val: float, max_val: float) -> Gradients:
    return {"x": xp.where((x > min_val) & (x < max_val), dout, 0)}


@rule("softshrink")
def softshrink_rule(x: Array, *, lambd: float) -> None:
    floating(x=x)
    require(lambd >= 0, f"lambd must not be negative, and is {lambd}")


@kernels.op("softshrink")
def softshrink(xp: Namespace, x: Array, *, lambd: float) -> Array:
    return x - xp.clip(x, -lambd, lambd)


@kernels.grad("softshrink")
def softshrink_grad(xp: Namespace, dout: Array, x: Array, *, lambd: float) -> Gradients:
    return {"x": xp.where(xp.abs(x) < lambd, 0, dout)}


@rule("prelu")
def prelu_rule(x: Array, weight: Array) -> Plan:
    """`lined_up` is the shape in which weight broadcasts against x."""
    floating(x=x, weight=weight)
    if weight.shape in ((), (1,)):
        return {"lined_up": ()}
    fits = weight.shape == x.shape[1:2]
    require(fits, f"weight, of shape {weight.shape}, is not one slope, or one a channel, for {x.shape}")
    return {"lined_up": weight.shape + (1,) * (x.ndim - 2)}


@kernels.op("prelu")
def prelu(xp: Namespace, x: Array, weight: Array, *, lined_up: Shape) -> Array:
    return xp.maximum(x, 0) + weight.reshape(lined_up) * xp.minimum(x, 0)


@kernels.grad("prelu")
def prelu_grad(xp: Namespace, dout: Array, x: Array, weight: Array, *, lined_up: Shape) -> Gradients:
    return {
        "x": xp.where(x > 0, dout, dout * weight.reshape(lined_up)),
        "weight": unbroadcast(dout * xp.minimum(x, 0), lined_up).reshape(weight.shape),
    }
