"""Each op is its value, and its gradient for the cotangent g."""

import math
from collections.abc import Callable

import ml_dtypes
import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.complexes import (
    divide,
    expm1,
    log1p,
    reciprocal,
    rightwards,
    sign,
)
from optest.backends._array_kernels._support.small import decoded, encoded
from optest.backends._families import Family
from optest.backends._precision import HALVES, SMALL, is_complex, is_floating, is_inexact, widen
from optest.backends._rules import Plan, floating, inexact, numeric, ordered, rule
from optest.backends._types import Array, Gradients

kernels = Family()

_LN2, _LN10 = math.log(2), math.log(10)


def define(
    family: Family,
    name: str,
    value: Callable[[Namespace, Array], Array],
    gradient: Callable[[Namespace, Array, Array], Array],
) -> None:
    """Add an elementwise op that has one input and no attrs."""
    family.op(name)(value)
    family.grad(name)(lambda xp, dout, x: {"x": gradient(xp, dout, x)})


def _flat(xp: Namespace, g: Array, x: Array) -> Array:
    return xp.zeros(x.shape, x.dtype)


def _exp_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    root = xp.exp(x / 2)  # exp(x) alone may overflow where the product does not.
    return g * root * root


def _exp2(xp: Namespace, x: Array) -> Array:
    return xp.exp(x * _LN2) if is_complex(x) else xp.exp2(x)


def _exp2_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    root = _exp2(xp, x / 2)
    return g * _LN2 * root * root


def _log2(xp: Namespace, x: Array) -> Array:
    return xp.log(x) * (1 / _LN2) if is_complex(x) else xp.log2(x)


def _log10(xp: Namespace, x: Array) -> Array:
    return xp.log(x) * (1 / _LN10) if is_complex(x) else xp.log10(x)


def _sign_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    if not is_complex(x):
        return _flat(xp, g, x)
    unit = sign(xp, x)  # Only the angle moves it, and the angle is the imaginary part of log(x).
    return xp.where(x == 0, 0, divide(xp, 1j * (g * unit).imag, x))


def _rsqrt_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return divide(xp, -g / (2 * xp.sqrt(x)), x)


def _tanh_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    decay = xp.exp(-rightwards(xp, x))
    return g * xp.square(2 * decay / (1 + decay * decay))


def _erf_gradient(xp: Namespace, g: Array, x: Array) -> Array:
    return g * (2 / math.sqrt(math.pi)) * xp.exp(-x * x)


@rule("abs", "negative", "sign", "round", "square")
def numeric_rule(x: Array) -> None:
    numeric(x=x)


define(kernels, "abs", lambda xp, x: xp.abs(x), lambda xp, g, x: g * sign(xp, x).conj())
define(kernels, "negative", lambda xp, x: -x, lambda xp, g, x: -g)
define(kernels, "sign", sign, _sign_gradient)
define(kernels, "round", lambda xp, x: xp.rint(x) if is_inexact(x) else x.copy(), _flat)
define(kernels, "square", lambda xp, x: x * x, lambda xp, g, x: 2 * (g * x))


@rule("floor", "ceil", "trunc")
def ordered_rule(x: Array) -> None:
    numeric(x=x)
    ordered(x=x)


define(kernels, "floor", lambda xp, x: xp.floor(x), _flat)
define(kernels, "ceil", lambda xp, x: xp.ceil(x), _flat)
define(kernels, "trunc", lambda xp, x: xp.trunc(x) if is_floating(x) else x.copy(), _flat)


@rule("reciprocal", "sqrt", "rsqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh")
def inexact_rule(x: Array) -> None:
    inexact(x=x)


define(kernels, "reciprocal", reciprocal, lambda xp, g, x: divide(xp, divide(xp, -g, x), x))
define(kernels, "sqrt", lambda xp, x: xp.sqrt(x), lambda xp, g, x: g / (2 * xp.sqrt(x)))
define(kernels, "rsqrt", lambda xp, x: 1 / xp.sqrt(x), _rsqrt_gradient)
define(kernels, "exp", lambda xp, x: xp.exp(x), _exp_gradient)
define(kernels, "expm1", expm1, _exp_gradient)
define(kernels, "log", lambda xp, x: xp.log(x), lambda xp, g, x: divide(xp, g, x))
define(kernels, "log1p", log1p, lambda xp, g, x: divide(xp, g, 1 + x))
define(kernels, "sin", lambda xp, x: xp.sin(x), lambda xp, g, x: g * xp.cos(x))
define(kernels, "cos", lambda xp, x: xp.cos(x), lambda xp, g, x: -g * xp.sin(x))
define(kernels, "tanh", lambda xp, x: xp.tanh(x), _tanh_gradient)

rule("exp2", "log2", "log10")(inexact_rule)

define(kernels, "exp2", _exp2, _exp2_gradient)
define(kernels, "log2", _log2, lambda xp, g, x: divide(xp, g / _LN2, x))
define(kernels, "log10", _log10, lambda xp, g, x: divide(xp, g / _LN10, x))


@rule("erf")
def floating_rule(x: Array) -> None:
    floating(x=x)


define(kernels, "erf", lambda xp, x: xp.special.erf(x), _erf_gradient)


@rule("nan_to_num")
def nan_to_num_rule(x: Array, *, nan: float, posinf: float | None, neginf: float | None) -> Plan:
    floating(x=x)
    largest = float(ml_dtypes.finfo(x.dtype).max)
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return {"nan": float(nan), "high": float(high), "low": float(low)}


@kernels.op("nan_to_num")
def nan_to_num(xp: Namespace, x: Array, *, nan: float, high: float, low: float) -> Array:
    return xp.where(xp.isnan(x), nan, xp.where(x == math.inf, high, xp.where(x == -math.inf, low, x)))


@kernels.grad("nan_to_num")
def nan_to_num_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": xp.where(xp.isfinite(x), dout, 0)}


@rule("cast")
def cast_rule(x: Array, *, dtype: np.dtype) -> None:
    """Every pair of dtypes is valid."""


@kernels.op("cast", raw=True)
def cast(xp: Namespace, x: Array, *, dtype: np.dtype) -> Array:
    x = decoded(xp, x)
    if is_complex(x) and dtype.kind not in "cb":
        x = x.real
    if dtype in SMALL:
        return encoded(xp, widen(x), dtype)
    if dtype in HALVES:
        return (widen(x) if x.itemsize < 4 or x.dtype == xp.float32 else _to_odd(xp, x)).astype(dtype)
    return widen(x).astype(dtype)


@kernels.grad("cast", raw=True)
def cast_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": cast(xp, dout, dtype=x.dtype)}


def _to_odd(xp: Namespace, x: Array) -> Array:
    """Round to float32, to the odd neighbour if inexact: rounding on to a half type is then one rounding."""
    wide = x.astype(xp.float64)
    if not is_floating(x):  # Likewise on the way to float64, for integers that it cannot hold.
        coarse = ((x >> 12) | ((x & 4095) != 0)).astype(xp.float64) * 4096
        wide = xp.where(xp.abs(wide) < 2.0**53, wide, coarse)
    near = wide.astype(xp.float32)
    truncated = near.view(xp.uint32) - (xp.abs(near) > xp.abs(wide))
    return (truncated | (near != wide)).view(xp.float32)
