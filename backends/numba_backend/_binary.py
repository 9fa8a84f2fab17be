"""Each op is its value, and its gradients in x and in y for the cotangent g."""

import math
from functools import partial

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import is_complex, is_floating, is_inexact
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._support import complexes as cx
from optest.backends.numba_backend._support.elementwise import Formula, mapped
from optest.backends.numba_backend._support.helpers import sigmoid, softplus

kernels = Family()

_SMALLEST_NORMAL = 2.0**-1022


def define_binary(family: Family, name: str, *formulas: Formula, whole: Formula | None = None) -> None:
    """The formulas are the value and the two gradients, and then the same for complex numbers if they differ.

    `whole` is the value for integers, where it needs a formula of its own.
    """

    def for_dtype(x: Array) -> tuple[Formula, ...]:
        return formulas[-3:] if is_complex(x) else formulas[:3]

    @family.op(name)
    def forward(x: Array, y: Array) -> Array:
        return mapped(for_dtype(x)[0] if whole is None or is_inexact(x) else whole, x, y)

    @family.grad(name)
    def gradient(dout: Array, x: Array, y: Array) -> Gradients:
        _, in_x, in_y = for_dtype(x)
        return {
            "x": unbroadcast(mapped(in_x, dout, x, y), x.shape),
            "y": unbroadcast(mapped(in_y, dout, x, y), y.shape),
        }


_define = partial(define_binary, kernels)


def _same(g: float, x: float, y: float) -> float:
    return g


@kernels.op("floor_divide")
def floor_divide(x: Array, y: Array) -> Array:
    return mapped(_floor_divide if is_floating(x) else _whole_floor_divide, x, y)


def _floor_divide(x: float, y: float) -> float:
    return x // y if math.isfinite(x) and math.isfinite(y) and y != 0 else x / y


def _whole_floor_divide(x: int, y: int) -> int:
    return -x if y == -1 else x // y  # The least integer over -1 wraps.


def _whole_fmod(x: int, y: int) -> int:
    rest = x % y
    return rest - y if rest != 0 and (rest < 0) != (x < 0) else rest


def _whole_pow(x: int, y: int) -> int:
    power = 1
    while y > 0:
        power *= x if y & 1 else 1
        x, y = x * x, y >> 1
    return power


def _pow_in_x(g: float, x: float, y: float) -> float:
    if y == 0:
        return 0.0
    base = np.float64(x)
    power = base**y
    # Dividing by x spares the rounding of y - 1, which a far-out x magnifies.
    return g * (y * (power / base if _SMALLEST_NORMAL <= abs(power) < math.inf else base ** (y - 1)))


def _pow_in_y(g: float, x: float, y: float) -> float:
    return 0.0 if x == 0 and y >= 0 else g * math.log(x) * np.float64(x) ** y


def _complex_pow_in_x(g: complex, z: complex, w: complex) -> complex:
    if w == 0:
        return 0j
    power = cx.power(z, w)
    return g * (
        w * (cx.divide(power, z) if _SMALLEST_NORMAL <= abs(power) < math.inf else cx.power(z, w - 1))
    )


def _complex_pow_in_y(g: complex, z: complex, w: complex) -> complex:
    return 0j if z == 0 and w.real >= 0 else g * cx.log(z) * cx.power(z, w)


def _complex_logaddexp(z: complex, w: complex) -> complex:
    larger, smaller = (w, z) if z.real < w.real else (z, w)
    return larger + cx.log1p(cx.exp(smaller - larger))


def _to_larger(g: float, x: float, y: float) -> float:
    return 0.0 if x < y else g if x > y else g / 2


def _to_smaller(g: float, x: float, y: float) -> float:
    return 0.0 if x > y else g if x < y else g / 2


_define("add", lambda x, y: x + y, _same, _same)
_define("subtract", lambda x, y: x - y, _same, lambda g, x, y: -g)
_define("multiply", lambda x, y: x * y, lambda g, x, y: g * y, lambda g, x, y: g * x)
_define(
    "divide",
    lambda x, y: x / y,
    lambda g, x, y: g / y,
    lambda g, x, y: -(g / y) * (np.float64(x) / y),
    lambda z, w: cx.divide(z, w),
    lambda g, z, w: cx.divide(g, w),
    lambda g, z, w: -cx.divide(g, w) * cx.divide(z, w),
)
_define("remainder", lambda x, y: x % y, _same, lambda g, x, y: -g * (np.float64(x) // y))
_define(
    "fmod",
    lambda x, y: np.fmod(x, y),
    _same,
    lambda g, x, y: g * np.rint((np.fmod(x, y) - x) / y),
    whole=_whole_fmod,
)
_define(
    "pow",
    lambda x, y: x**y,
    _pow_in_x,
    _pow_in_y,
    lambda z, w: cx.power(z, w),
    _complex_pow_in_x,
    _complex_pow_in_y,
    whole=_whole_pow,
)
_define("maximum", lambda x, y: np.maximum(x, y), _to_larger, _to_smaller)
_define("minimum", lambda x, y: np.minimum(x, y), _to_smaller, _to_larger)
_define(
    "logaddexp",
    lambda x, y: x + math.log(2) if x == y else max(x, y) + softplus(-abs(x - y)),
    lambda g, x, y: g * sigmoid(0 if x == y else x - y),
    lambda g, x, y: g * sigmoid(0 if x == y else y - x),
    _complex_logaddexp,
    lambda g, z, w: g * cx.sigmoid_and_slope(z - w)[0],
    lambda g, z, w: g * cx.sigmoid_and_slope(w - z)[0],
)
_define(
    "copysign",
    lambda x, y: math.copysign(x, y),
    lambda g, x, y: g * math.copysign(1.0, x) * math.copysign(1.0, y) if x != 0 else 0.0,
    lambda g, x, y: 0.0,
)


@kernels.op("lerp")
def lerp(x: Array, end: Array, weight: Array) -> Array:
    return mapped(_from_the_nearer_end, x, end, weight)


@kernels.grad("lerp")
def lerp_grad(dout: Array, x: Array, end: Array, weight: Array) -> Gradients:
    zero, one = np.zeros((), x.dtype), np.ones((), x.dtype)
    return {
        name: unbroadcast(mapped(_times_gap, dout, high, low), own.shape)
        for name, own, high, low in (
            ("x", x, one, weight),
            ("end", end, weight, zero),
            ("weight", weight, end, x),
        )
    }


def _from_the_nearer_end(x: float, end: float, weight: float) -> float:
    return x + weight * (end - x) if weight.real < 0.5 else end + (weight - 1) * (end - x)


def _times_gap(g: float, high: float, low: float) -> float:
    return g * (high - low)


@kernels.op("where", moves=True)
def where(condition: Array, x: Array, y: Array) -> Array:
    return mapped(lambda x, y, condition: x if condition else y, x, y, condition)


@kernels.grad("where")
def where_grad(dout: Array, condition: Array, x: Array, y: Array) -> Gradients:
    zero = np.zeros((), dout.dtype)
    return {
        "x": unbroadcast(where(condition, dout, zero), x.shape),
        "y": unbroadcast(where(condition, zero, dout), y.shape),
    }


@kernels.op("clip")
def clip(x: Array, *, low: float, high: float) -> Array:
    return mapped(lambda x, low, high: np.minimum(np.maximum(x, low), high), x, attrs=(low, high))


@kernels.grad("clip")
def clip_grad(dout: Array, x: Array, *, low: float, high: float) -> Gradients:
    return {"x": mapped(lambda g, x, low, high: 0 if x < low or x > high else g, dout, x, attrs=(low, high))}
