import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._binary import clip, clip_grad
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._support import complexes as cx
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import sigmoid, sigmoid_slope, softplus
from optest.backends.numba_backend._unary import define

kernels = Family()

_CUBIC = 0.044715
_STEEPNESS = 2 * math.sqrt(2 / math.pi)  # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel.
_SATURATED = 40  # Past this gelu's slope is 0 or 1, and powers of x would only overflow.
_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def _hardswish_gradient(g: float, x: float) -> float:
    return 0.0 if x <= -3 else g if x >= 3 else g * (x + 1.5) / 3


def _mish(x: float) -> float:
    """With e = exp(x), the gate is n / (n + 2) for n = e (e + 2)."""
    power = math.exp(min(x, _SATURATED))
    n = power * (power + 2)
    return x * (n / (n + 2))


def _mish_gradient(g: float, x: float) -> float:
    if x > _SATURATED:
        return g
    power = math.exp(np.float64(x))
    n = power * (power + 2)
    return g * (n + 4 * x * power * (power + 1) / (n + 2)) / (n + 2)


def _selu(x: float) -> float:
    return _SELU_SCALE * (x if x > 0 else _SELU_ALPHA * math.expm1(x))


def _selu_gradient(g: float, x: float) -> float:
    return _SELU_SCALE * (g if x > 0 else g * _SELU_ALPHA * math.exp(x))


def _complex_silu_gradient(g: complex, z: complex) -> complex:
    gate, slope = cx.sigmoid_and_slope(z)
    return g * (gate + z * slope)


define(kernels, "relu", lambda x: 0 if x < 0 else x, lambda g, x: 0 if x <= 0 else g)
define(
    kernels,
    "sigmoid",
    lambda x: sigmoid(x),
    lambda g, x: g * sigmoid_slope(x),
    lambda z: cx.sigmoid_and_slope(z)[0],
    lambda g, z: g * cx.sigmoid_and_slope(z)[1],
)
define(kernels, "log_sigmoid", lambda x: -softplus(-x), lambda g, x: g * sigmoid(-x))
define(
    kernels,
    "silu",
    lambda x: x * sigmoid(x),
    lambda g, x: g * (sigmoid(x) + x * sigmoid_slope(x)),
    lambda z: z * cx.sigmoid_and_slope(z)[0],
    _complex_silu_gradient,
)
define(kernels, "softplus", lambda x: softplus(x), lambda g, x: g * sigmoid(x))
define(kernels, "hardswish", lambda x: x * (min(max(x + 3, 0), 6) / 6), _hardswish_gradient)
define(
    kernels,
    "hardsigmoid",
    lambda x: 0.0 if x <= -3 else 1.0 if x >= 3 else (x + 3) / 6,
    lambda g, x: g / 6 if -3 < x < 3 else 0.0,
)
define(kernels, "mish", _mish, _mish_gradient)
define(kernels, "selu", _selu, _selu_gradient)


@kernels.op("gelu")
def gelu(x: Array, *, approximate: str) -> Array:
    if approximate == "tanh":
        return mapped(lambda x: x * sigmoid(_STEEPNESS * x * (1 + _CUBIC * x * x)), x)
    return mapped(lambda x: x * (math.erfc(-x / math.sqrt(2)) / 2), x)


@kernels.grad("gelu")
def gelu_grad(dout: Array, x: Array, *, approximate: str) -> Gradients:
    return {"x": mapped(_tanh_gelu_gradient if approximate == "tanh" else _gelu_gradient, dout, x)}


def _gelu_gradient(g: float, x: float) -> float:
    return g * (math.erfc(-x / math.sqrt(2)) / 2 + x * math.exp(-0.5 * x * x) / math.sqrt(2 * math.pi))


def _tanh_gelu_gradient(g: float, x: float) -> float:
    if abs(x) > _SATURATED:
        return g if x > 0 else 0.0
    inner = _STEEPNESS * x * (1 + _CUBIC * x * x)
    return g * (sigmoid(inner) + x * sigmoid_slope(inner) * _STEEPNESS * (1 + 3 * _CUBIC * x * x))


@kernels.op("leaky_relu")
def leaky_relu(x: Array, *, negative_slope: float) -> Array:
    return mapped(lambda x, slope: x if x > 0 else slope * x, x, attrs=(float(negative_slope),))


@kernels.grad("leaky_relu")
def leaky_relu_grad(dout: Array, x: Array, *, negative_slope: float) -> Gradients:
    return {
        "x": mapped(lambda g, x, slope: g if x > 0 else slope * g, dout, x, attrs=(float(negative_slope),))
    }


@kernels.op("elu")
def elu(x: Array, *, alpha: float) -> Array:
    return mapped(_elu, x, attrs=(float(alpha), 1.0))


@kernels.grad("elu")
def elu_grad(dout: Array, x: Array, *, alpha: float) -> Gradients:
    return {"x": mapped(_elu_gradient, dout, x, attrs=(float(alpha), 1.0))}


@kernels.op("celu")
def celu(x: Array, *, alpha: float) -> Array:
    return mapped(_elu, x, attrs=(float(alpha), float(alpha)))


@kernels.grad("celu")
def celu_grad(dout: Array, x: Array, *, alpha: float) -> Gradients:
    return {"x": mapped(_elu_gradient, dout, x, attrs=(float(alpha), float(alpha)))}


def _elu(x: float, height: float, width: float) -> float:
    return x if x > 0 else height * math.expm1(x / width)


def _elu_gradient(g: float, x: float, height: float, width: float) -> float:
    return g if x > 0 else g * height / width * math.exp(x / width)


@kernels.op("hardtanh")
def hardtanh(x: Array, *, min_val: float, max_val: float) -> Array:
    return clip(x, low=float(min_val), high=float(max_val))


@kernels.grad("hardtanh")
def hardtanh_grad(dout: Array, x: Array, *, min_val: float, max_val: float) -> Gradients:
    return clip_grad(dout, x, low=float(min_val), high=float(max_val))


@kernels.op("softshrink")
def softshrink(x: Array, *, lambd: float) -> Array:
    return mapped(
        lambda x, gap: 0.0 if abs(x) <= gap else x - math.copysign(gap, x), x, attrs=(float(lambd),)
    )


@kernels.grad("softshrink")
def softshrink_grad(dout: Array, x: Array, *, lambd: float) -> Gradients:
    return {"x": mapped(lambda g, x, gap: 0.0 if abs(x) < gap else g, dout, x, attrs=(float(lambd),))}


@kernels.op("prelu")
def prelu(x: Array, weight: Array, *, lined_up: Shape) -> Array:
    return mapped(_scaled_below_zero, x, x, weight.reshape(lined_up))


@kernels.grad("prelu")
def prelu_grad(dout: Array, x: Array, weight: Array, *, lined_up: Shape) -> Gradients:
    terms = mapped(lambda g, x: 0.0 if x > 0 else g * x, dout, x)
    return {
        "x": mapped(_scaled_below_zero, dout, x, weight.reshape(lined_up)),
        "weight": unbroadcast(terms, lined_up).reshape(weight.shape),
    }


def _scaled_below_zero(value: float, x: float, slope: float) -> float:
    return value if x > 0 else slope * value
