"""Each op is its value, and its gradient for the cotangent g."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import HALVES, SMALL, is_complex, is_floating, parts
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support import complexes as cx
from optest.backends.numba_backend._support.copies import copied, store
from optest.backends.numba_backend._support.elementwise import Formula, mapped
from optest.backends.numba_backend._support.helpers import sigmoid_slope
from optest.backends.numba_backend._support.small import decoded, encoded

kernels = Family()

_LN2, _LN10 = math.log(2), math.log(10)


def define(family: Family, name: str, *formulas: Formula) -> None:
    """Add an elementwise op that has one input and no attrs.

    The formulas are its value and its gradient, and then the same for complex numbers if they differ.
    """

    def for_dtype(x: Array) -> tuple[Formula, ...]:
        return formulas[-2:] if is_complex(x) else formulas[:2]

    family.op(name)(lambda x: mapped(for_dtype(x)[0], x))
    family.grad(name)(lambda dout, x: {"x": mapped(for_dtype(x)[1], dout, x)})


def _define_rounding(name: str, value: Formula) -> None:
    @kernels.op(name)
    def forward(x: Array) -> Array:
        if is_complex(x):
            return mapped(value, x.ravel().view(x.real.dtype)).view(x.dtype).reshape(x.shape)
        return mapped(value, x) if is_floating(x) else copied(x)

    kernels.grad(name)(lambda dout, x: {"x": np.zeros_like(x)})


def _exp_gradient(g: float, x: float) -> float:
    root = math.exp(x / 2)  # exp(x) alone may overflow where the product does not.
    return g * root * root


def _complex_exp_gradient(g: complex, z: complex) -> complex:
    root = cx.exp(z * 0.5)
    return g * root * root


def _exp2_gradient(g: float, x: float) -> float:
    root = np.exp2(x / 2)
    return _LN2 * g * root * root


def _complex_exp2_gradient(g: complex, z: complex) -> complex:
    root = cx.exp(z * (_LN2 / 2))
    return _LN2 * g * root * root


def _complex_sign_gradient(g: complex, z: complex) -> complex:
    return cx.divide(complex(0, (g * cx.sign(z)).imag), z) if z != 0 else 0j


def _complex_tanh_gradient(g: complex, z: complex) -> complex:
    decay = cx.exp(z if z.real < 0 else -z)
    return g * cx.divide(4 * decay * decay, (1 + decay * decay) * (1 + decay * decay))


@kernels.op("abs")
def absolute(x: Array) -> Array:
    return mapped(lambda x: abs(x), x, dtype=x.real.dtype if is_complex(x) else None)


@kernels.grad("abs")
def absolute_grad(dout: Array, x: Array) -> Gradients:
    if is_complex(x):
        return {"x": mapped(lambda z, g: g * cx.sign(z).conjugate(), x, dout)}
    return {"x": mapped(lambda g, x: g * np.sign(x), dout, x)}


define(kernels, "negative", lambda x: -x, lambda g, x: -g)
define(kernels, "square", lambda x: x * x, lambda g, x: g * x * 2)
define(kernels, "sign", lambda x: np.sign(x), lambda g, x: 0, lambda z: cx.sign(z), _complex_sign_gradient)
define(
    kernels,
    "reciprocal",
    lambda x: 1 / x,
    lambda g, x: -g / x / x,
    lambda z: cx.divide(1 + 0j, z),
    lambda g, z: cx.divide(cx.divide(-g, z), z),
)
define(
    kernels,
    "sqrt",
    lambda x: math.sqrt(x),
    lambda g, x: g / (2 * math.sqrt(x)),
    lambda z: cx.sqrt(z),
    lambda g, z: cx.divide(g, 2 * cx.sqrt(z)),
)
define(
    kernels,
    "rsqrt",
    lambda x: 1 / math.sqrt(x),
    lambda g, x: -g / (2 * math.sqrt(x)) / x,
    lambda z: cx.divide(1 + 0j, cx.sqrt(z)),
    lambda g, z: cx.divide(cx.divide(-g, 2 * cx.sqrt(z)), z),
)
define(kernels, "exp", lambda x: math.exp(x), _exp_gradient, lambda z: cx.exp(z), _complex_exp_gradient)
define(kernels, "expm1", lambda x: math.expm1(x), _exp_gradient, lambda z: cx.expm1(z), _complex_exp_gradient)
define(
    kernels,
    "log",
    lambda x: math.log(x),
    lambda g, x: g / x,
    lambda z: cx.log(z),
    lambda g, z: cx.divide(g, z),
)
define(
    kernels, "exp2", lambda x: np.exp2(x), _exp2_gradient, lambda z: cx.exp(z * _LN2), _complex_exp2_gradient
)
define(
    kernels,
    "log2",
    lambda x: np.log2(x),
    lambda g, x: g / _LN2 / x,
    lambda z: cx.log(z) * (1 / _LN2),
    lambda g, z: cx.divide(g * (1 / _LN2), z),
)
define(
    kernels,
    "log10",
    lambda x: math.log10(x),
    lambda g, x: g / _LN10 / x,
    lambda z: cx.log(z) * (1 / _LN10),
    lambda g, z: cx.divide(g * (1 / _LN10), z),
)
define(
    kernels,
    "log1p",
    lambda x: math.log1p(x),
    lambda g, x: g / (1 + x),
    lambda z: cx.log1p(z),
    lambda g, z: cx.divide(g, 1 + z),
)
define(
    kernels,
    "sin",
    lambda x: math.sin(x),
    lambda g, x: g * math.cos(x),
    lambda z: cx.sin(z),
    lambda g, z: g * cx.cos(z),
)
define(
    kernels,
    "cos",
    lambda x: math.cos(x),
    lambda g, x: -g * math.sin(x),
    lambda z: cx.cos(z),
    lambda g, z: -g * cx.sin(z),
)
define(
    kernels,
    "tanh",
    lambda x: math.tanh(x),
    lambda g, x: 4 * g * sigmoid_slope(2 * x),
    lambda z: cx.tanh(z),
    _complex_tanh_gradient,
)
define(kernels, "erf", lambda x: math.erf(x), lambda g, x: 2 / math.sqrt(math.pi) * g * math.exp(-x * x))
_define_rounding("floor", lambda x: np.floor(x))
_define_rounding("ceil", lambda x: np.ceil(x))
_define_rounding("round", lambda x: np.rint(x))
_define_rounding("trunc", lambda x: np.trunc(x))


@kernels.op("nan_to_num")
def nan_to_num(x: Array, *, nan: float, high: float, low: float) -> Array:
    return mapped(_replaced, x, attrs=(nan, high, low))


@kernels.grad("nan_to_num")
def nan_to_num_grad(dout: Array, x: Array) -> Gradients:
    return {"x": mapped(lambda g, x: g if math.isfinite(x) else 0.0, dout, x)}


def _replaced(x: float, nan: float, high: float, low: float) -> float:
    return x if math.isfinite(x) else high if x > 0 else low if x < 0 else nan


@kernels.op("cast", raw=True)
def cast(x: Array, *, dtype: np.dtype) -> Array:
    x = decoded(x)
    if dtype.kind == "c":
        out = np.zeros(x.shape, dtype)
        for target, source in zip(parts(out), parts(x), strict=False):
            store(target, cast(source, dtype=target.dtype))
        return out
    if is_complex(x) and dtype.kind != "b":
        x = x.real
    if dtype in SMALL:
        return encoded(x, dtype)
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
