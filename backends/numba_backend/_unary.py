"""Each op is its value, and its gradient for the cotangent g."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import HALVES, is_floating
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.copies import copied
from optest.backends.numba_backend._support.elementwise import Formula, mapped
from optest.backends.numba_backend._support.helpers import sigmoid_slope

kernels = Family()


def define(family: Family, name: str, value: Formula, gradient: Formula) -> None:
    """Add an elementwise op that has one input and no attrs."""
    family.op(name)(lambda x: mapped(value, x))
    family.grad(name)(lambda dout, x: {"x": mapped(gradient, dout, x)})


def _define_rounding(name: str, value: Formula) -> None:
    kernels.op(name)(lambda x: mapped(value, x) if is_floating(x) else copied(x))
    kernels.grad(name)(lambda dout, x: {"x": np.zeros_like(x)})


def _exp_gradient(g: float, x: float) -> float:
    root = math.exp(x / 2)  # exp(x) alone may overflow where the product does not.
    return g * root * root


define(kernels, "abs", lambda x: abs(x), lambda g, x: g * np.sign(x))
define(kernels, "negative", lambda x: -x, lambda g, x: -g)
define(kernels, "sign", lambda x: np.sign(x), lambda g, x: 0)
define(kernels, "reciprocal", lambda x: 1 / x, lambda g, x: -g / x / x)
define(kernels, "sqrt", lambda x: math.sqrt(x), lambda g, x: g / (2 * math.sqrt(x)))
define(kernels, "rsqrt", lambda x: 1 / math.sqrt(x), lambda g, x: -g / (2 * math.sqrt(x)) / x)
define(kernels, "exp", lambda x: math.exp(x), _exp_gradient)
define(kernels, "expm1", lambda x: math.expm1(x), _exp_gradient)
define(kernels, "log", lambda x: math.log(x), lambda g, x: g / x)
define(kernels, "log1p", lambda x: math.log1p(x), lambda g, x: g / (1 + x))
define(kernels, "sin", lambda x: math.sin(x), lambda g, x: g * math.cos(x))
define(kernels, "cos", lambda x: math.cos(x), lambda g, x: -g * math.sin(x))
define(kernels, "tanh", lambda x: math.tanh(x), lambda g, x: 4 * g * sigmoid_slope(2 * x))
define(kernels, "erf", lambda x: math.erf(x), lambda g, x: 2 / math.sqrt(math.pi) * g * math.exp(-x * x))
_define_rounding("floor", lambda x: np.floor(x))
_define_rounding("ceil", lambda x: np.ceil(x))
_define_rounding("round", lambda x: np.rint(x))


@kernels.op("cast", raw=True)
def cast(x: Array, *, dtype: np.dtype) -> Array:
    if dtype in HALVES:
        floats = x if is_floating(x) else mapped(_integer_to_odd, x, dtype=np.float64)
        return mapped(_to_odd, floats, dtype=np.float32).astype(dtype)
    if dtype.kind == "b":
        return mapped(lambda x: x != 0, x, dtype=dtype)
    return mapped(lambda x: x, x, dtype=dtype if dtype.kind == "f" else np.int64).astype(dtype, copy=False)


@kernels.grad("cast", raw=True)
def cast_grad(dout: Array, x: Array) -> Gradients:
    return {"x": cast(dout, dtype=x.dtype)}


def _to_odd(x: float) -> float:
    """Round to 13 bits, to the odd neighbour if inexact: rounding on to a half type is then one rounding."""
    if not math.isfinite(x):
        return x
    fraction, exponent = math.frexp(abs(np.float64(x)))
    whole = int(fraction * 2**13)
    return math.copysign(math.ldexp(float(whole | (whole != fraction * 2**13)), exponent - 13), x)


def _integer_to_odd(x: int) -> float:
    """Likewise on the way to float64, for integers that it cannot hold."""
    return float(x) if -(2**53) < x < 2**53 else float((x >> 12) | ((x & 4095) != 0)) * 4096
