"""Each op is its value, and its gradients for the cotangent g."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends.numba_backend._binary import define_binary
from optest.backends.numba_backend._support import complexes as cx
from optest.backends.numba_backend._support.compiler import helper
from optest.backends.numba_backend._unary import define

kernels = Family()


@helper
def _turned(z: complex) -> complex:
    """i times z, with no product to make NaN of an infinite part."""
    return complex(-z.imag, z.real)


def _complex_tan_gradient(g: complex, z: complex) -> complex:
    return 4 * g * cx.sigmoid_and_slope(2 * _turned(z))[1]


def _sinh_gradient(g: float, x: float) -> float:
    root = math.exp(abs(np.float64(x)) / 2)  # cosh(x) alone may overflow where the product does not.
    return g / 2 * root * root + g / 2 / root / root


def _cosh_gradient(g: float, x: float) -> float:
    size = abs(np.float64(x))
    root = math.exp(size / 2)
    return g * math.copysign(math.expm1(-2 * size) / 2, x) * root * root


def _complex_sinh_gradient(g: complex, z: complex) -> complex:
    half = cx.cos(_turned(z * 0.5))
    return g * half * half * 2 - g


def _complex_cosh_gradient(g: complex, z: complex) -> complex:
    half = _turned(z * 0.5)
    return -_turned(g * cx.sin(half) * cx.cos(half) * 2)


def _hypot_in_x(g: float, x: float, y: float) -> float:
    return g * (x / math.hypot(x, y)) if x != 0 else 0.0


def _hypot_in_y(g: float, x: float, y: float) -> float:
    return g * (y / math.hypot(x, y)) if y != 0 else 0.0


define(
    kernels,
    "tan",
    lambda x: math.tan(x),
    lambda g, x: g * (1 + math.tan(x) ** 2),
    lambda z: -_turned(cx.tanh(_turned(z))),
    _complex_tan_gradient,
)
define(
    kernels,
    "sinh",
    lambda x: math.sinh(x),
    _sinh_gradient,
    lambda z: -_turned(cx.sin(_turned(z))),
    _complex_sinh_gradient,
)
define(
    kernels,
    "cosh",
    lambda x: math.cosh(x),
    _cosh_gradient,
    lambda z: cx.cos(_turned(z)),
    _complex_cosh_gradient,
)
define(kernels, "asin", lambda x: math.asin(x), lambda g, x: g / (math.sqrt(1 - x) * math.sqrt(1 + x)))
define(kernels, "acos", lambda x: math.acos(x), lambda g, x: -g / (math.sqrt(1 - x) * math.sqrt(1 + x)))
define(kernels, "atan", lambda x: math.atan(x), lambda g, x: g / (1 + np.float64(x) ** 2))
define(kernels, "asinh", lambda x: math.asinh(x), lambda g, x: g / math.hypot(1.0, np.float64(x)))
define(kernels, "acosh", lambda x: math.acosh(x), lambda g, x: g * math.sqrt((x + 1) / (x - 1)) / (x + 1))
define(kernels, "atanh", lambda x: math.atanh(x), lambda g, x: g / ((1 - x) * (1 + x)))
define_binary(
    kernels,
    "atan2",
    lambda x, y: math.atan2(x, y),
    lambda g, x, y: g / (y + x * (np.float64(x) / y)) if y != 0 else 0.0,
    lambda g, x, y: -g / (x + y * (np.float64(y) / x)) if x != 0 else 0.0,
)
define_binary(kernels, "hypot", lambda x, y: math.hypot(x, y), _hypot_in_x, _hypot_in_y)
