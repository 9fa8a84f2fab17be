"""Each op is its value, and its gradient for the cotangent g. C has neither erfinv nor digamma."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends.numba_backend._support.compiler import helper
from optest.backends.numba_backend._unary import define

kernels = Family()

_ERF_SLOPE = 2 / math.sqrt(math.pi)  # At 0.
_WINITZKI = 0.147
# B(2k) / 2k for k from 7 down to 1, where B is a Bernoulli number. From 10 up, the next is under a rounding.
_DIGAMMA_SERIES = (1 / 12, -691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12)


@helper
def _erfinv(x: float) -> float:
    """Winitzki's approximation has nearly three digits, and each of Halley's steps triples them."""
    size = abs(x)
    if not size < 1:
        return x * math.inf if size == 1 else math.nan
    logarithm = -math.log1p(-size) - math.log1p(size)
    middle = 2 / (math.pi * _WINITZKI) - logarithm / 2
    y = (
        math.sqrt(math.sqrt(middle * middle + logarithm / _WINITZKI) - middle)
        if size > 0.1
        else size / _ERF_SLOPE
    )
    for _ in range(3):
        excess = math.erf(y) - size if size < 0.5 else (1 - size) - math.erfc(y)
        y -= excess / (_ERF_SLOPE * math.exp(-y * y) + y * excess)
    return math.copysign(y, x)


@helper
def _digamma(x: float) -> float:
    total = 0.0
    if x <= 0:  # By reflection. Whole turns come off exactly, before π's rounding can multiply them.
        total, x = -math.pi / math.tan(math.pi * (x - np.rint(x))), 1 - x
    while x < 10:
        total, x = total - 1 / x, x + 1
    series = 0.0
    for coefficient in _DIGAMMA_SERIES:
        series = (series + coefficient) / (x * x)
    return total + (math.log(x) - 0.5 / x - series)


define(kernels, "erfc", lambda x: math.erfc(x), lambda g, x: -_ERF_SLOPE * g * math.exp(-np.float64(x) * x))
define(
    kernels,
    "erfinv",
    lambda x: _erfinv(np.float64(x)),
    lambda g, x: g / _ERF_SLOPE * math.exp(_erfinv(np.float64(x)) ** 2),
)
define(kernels, "lgamma", lambda x: math.lgamma(np.float64(x)), lambda g, x: g * _digamma(np.float64(x)))
