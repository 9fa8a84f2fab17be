"""Each op is its value, and its gradient for the cotangent g."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels.unary import define, floating_rule
from optest.backends._families import Family
from optest.backends._rules import rule
from optest.backends._types import Array

kernels = Family()

_ERF_SLOPE = 2 / math.sqrt(math.pi)  # At 0.


def _erfinv_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return g / _ERF_SLOPE * xp.exp(xp.square(xp.special.erfinv(x)))


rule("erfc", "erfinv", "lgamma")(floating_rule)

define(kernels, "erfc", lambda xp, x: xp.special.erfc(x), lambda xp, g, x: -_ERF_SLOPE * g * xp.exp(-x * x))
define(kernels, "erfinv", lambda xp, x: xp.special.erfinv(x), _erfinv_gradient)
define(kernels, "lgamma", lambda xp, x: xp.special.gammaln(x), lambda xp, g, x: g * xp.special.digamma(x))
