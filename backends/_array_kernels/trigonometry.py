"""Each op is its value, and its gradients for the cotangent g."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import sigmoid_slope
from optest.backends._array_kernels.binary import define_binary, floating_pair_rule
from optest.backends._array_kernels.unary import define, floating_rule, inexact_rule
from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._rules import rule
from optest.backends._types import Array

kernels = Family()


def _tan_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    if is_complex(x):  # The cosine may overflow. tan(x) is -i tanh(ix).
        return 4 * g * sigmoid_slope(xp, 2j * x)
    return g / xp.square(xp.cos(x))


def _sinh_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    half = xp.sinh(x / 2)  # cosh(x) alone may overflow where the product does not.
    return g + g * half * half * 2


def _cosh_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return g * xp.sinh(x / 2) * xp.cosh(x / 2) * 2


def _asin_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return g / xp.sqrt((1 - x) * (1 + x))


def _atan_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    length = xp.hypot(x, 1)
    return g / length / length


def _atan2_gradients(xp: Namespace, g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    length = _divisor(xp, x, y)
    return g * (y / length) / length, -g * (x / length) / length


def _hypot_gradients(xp: Namespace, g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    length = _divisor(xp, x, y)
    return g * (x / length), g * (y / length)


def _divisor(xp: Namespace, x: Array, y: Array) -> Array:
    """The distance from the origin, but 1 at it, so that the gradients there are 0."""
    length = xp.hypot(x, y)
    return xp.where(length == 0, 1, length)


rule("tan", "sinh", "cosh")(inexact_rule)

define(kernels, "tan", lambda xp, x: xp.tan(x), _tan_gradient)
define(kernels, "sinh", lambda xp, x: xp.sinh(x), _sinh_gradient)
define(kernels, "cosh", lambda xp, x: xp.cosh(x), _cosh_gradient)

rule("asin", "acos", "atan", "asinh", "acosh", "atanh")(floating_rule)

define(kernels, "asin", lambda xp, x: xp.arcsin(x), _asin_gradient)
define(kernels, "acos", lambda xp, x: xp.arccos(x), lambda xp, g, x: _asin_gradient(xp, -g, x))
define(kernels, "atan", lambda xp, x: xp.arctan(x), _atan_gradient)
define(kernels, "asinh", lambda xp, x: xp.arcsinh(x), lambda xp, g, x: g / xp.hypot(x, 1))
define(kernels, "acosh", lambda xp, x: xp.arccosh(x), lambda xp, g, x: g / xp.sqrt(x - 1) / xp.sqrt(x + 1))
define(kernels, "atanh", lambda xp, x: xp.arctanh(x), lambda xp, g, x: g / (1 - x) / (1 + x))

rule("atan2", "hypot")(floating_pair_rule)

define_binary(kernels, "atan2", lambda xp, x, y: xp.arctan2(x, y), _atan2_gradients)
define_binary(kernels, "hypot", lambda xp, x, y: xp.hypot(x, y), _hypot_gradients)
