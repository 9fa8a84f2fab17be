"""The derivatives of NumPy's and SciPy's elementwise functions, by name, as gradient kernels compute them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from optest._trace.noise import Exact

Slope = Callable[..., Any]  # Of the rounding, the result and the operands.


def _from_tanh(rounding: Exact, y: Any, x: Any) -> Any:
    """Kernels have 1 - y², which cancels."""
    far = np.exp(-2 * np.where(x.real < 0, -x, x))
    slope = 4 * far / (1 + far) ** 2 if np.iscomplexobj(x) else np.cosh(x) ** -2
    return slope * rounding.recovered(slope, 2 * y * y)


def _from_tan(rounding: Exact, y: Any, x: Any) -> Any:
    """Away from the real axis y nears ±i, and so 1 + y² cancels."""
    return rounding.shifted(1 + y * y, 2 * np.abs(y * y)) if np.iscomplexobj(x) else 1 + y * y


def _over_squares(own: Any, other: Any) -> Any:
    length = np.hypot(own, other)
    return own / length / length


def _digamma(rounding: Exact, y: Any, x: Any) -> Any:
    from scipy.special import psi  # Whoever calls gammaln has imported SciPy. Others need not.

    return psi(x)


def _from_logistic(rounding: Exact, y: Any, x: Any) -> Any:
    rest = 1 / (1 + np.exp(x))
    return y * rest * rounding.recovered(rest, y)


def _from_expm1(rounding: Exact, y: Any, x: Any) -> Any:
    if np.iscomplexobj(x):  # Its y never settles on -1, so y + 1 keeps a rounding however small exp(x) is.
        return rounding.shifted(np.exp(x), np.abs(y))
    return np.exp(x) * rounding.recovered(np.exp(x), y)


def _share(rounding: Exact, y: Any, own: Any, other: Any) -> Any:
    share = 1 / (1 + np.exp(other - own))
    return share * rounding.recovered(share, 1 + np.abs(y))


def _by_base(rounding: Exact, y: Any, base: Any, exponent: Any) -> Any:
    lower = exponent - 1 if type(exponent) in (int, float) else rounding.rounded(exponent - 1)
    if np.iscomplexobj(y):
        return np.where(
            exponent == 0, 0.0, exponent * rounding.underflowed(np.power(base.astype(complex), lower))
        )
    power = rounding.underflowed(np.float_power(np.abs(base), lower))
    return np.where(exponent == 0, 0.0, exponent * np.where(base < 0, np.copysign(power, -y), power))


def _either(slope: Slope) -> tuple[Slope, Slope]:
    return slope, lambda rounding, y, a, b: slope(rounding, y, b, a)


_GREATER = _either(lambda _, y, a, b: (a > b) + (a == b) / 2)
_LESSER = _either(lambda _, y, a, b: (a < b) + (a == b) / 2)
_POWER = _by_base, lambda _, y, a, b: np.where(y == 0, 0.0, y * np.log(np.asarray(a, y.dtype)))

# A number is a slope that takes no rounding to apply.
_SLOPES: dict[str, tuple[Slope | float, ...]] = {
    "add": (1.0, 1.0),
    "subtract": (1.0, -1.0),
    "negative": (-1.0,),
    "positive": (1.0,),
    "conjugate": (1.0,),
    "multiply": _either(lambda _, y, a, b: b),
    "divide": (lambda _, y, a, b: 1 / b, lambda _, y, a, b: -y / b),
    "reciprocal": (lambda _, y, x: -y * y,),
    "square": (lambda _, y, x: 2 * x,),
    "sqrt": (lambda _, y, x: 0.5 / y,),
    "cbrt": (lambda _, y, x: y / (3 * x),),
    "hypot": _either(lambda _, y, a, b: a / y),
    "power": _POWER,
    "float_power": _POWER,
    "exp": (lambda _, y, x: y,),
    "exp2": (lambda _, y, x: y * math.log(2),),
    "expm1": (_from_expm1,),
    "log": (lambda _, y, x: 1 / x,),
    "log2": (lambda _, y, x: 1 / (x * math.log(2)),),
    "log10": (lambda _, y, x: 1 / (x * math.log(10)),),
    "log1p": (lambda _, y, x: 1 / (1 + x),),
    "logaddexp": _either(_share),
    "sin": (lambda _, y, x: np.cos(x),),
    "cos": (lambda _, y, x: -np.sin(x),),
    "tan": (_from_tan,),
    "arcsin": (lambda _, y, x: 1 / np.sqrt((1 - x) * (1 + x)),),
    "arccos": (lambda _, y, x: -1 / np.sqrt((1 - x) * (1 + x)),),
    "arctan": (lambda _, y, x: 1 / (1 + x * x),),
    "arctan2": (lambda _, y, a, b: _over_squares(b, a), lambda _, y, a, b: -_over_squares(a, b)),
    "sinh": (lambda _, y, x: np.cosh(x),),
    "cosh": (lambda _, y, x: np.sinh(x),),
    "tanh": (_from_tanh,),
    "arcsinh": (lambda _, y, x: 1 / np.sqrt(1 + x * x),),
    "arccosh": (lambda _, y, x: 1 / (np.sqrt(x - 1) * np.sqrt(x + 1)),),
    "arctanh": (lambda _, y, x: 1 / ((1 - x) * (1 + x)),),
    "expit": (_from_logistic,),
    "erf": (lambda _, y, x: 2 / math.sqrt(math.pi) * np.exp(-x * x),),
    "erfc": (lambda _, y, x: -2 / math.sqrt(math.pi) * np.exp(-x * x),),
    "erfinv": (lambda _, y, x: math.sqrt(math.pi) / 2 * np.exp(y * y),),
    "gammaln": (_digamma,),
    "ndtr": (lambda _, y, x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi),),
    "absolute": (lambda _, y, x: np.conj(np.sign(x)),),
    "fabs": (lambda _, y, x: np.sign(x),),
    "copysign": (lambda _, y, a, b: np.sign(a) * np.sign(y), 0.0),
    "maximum": _GREATER,
    "fmax": _GREATER,
    "minimum": _LESSER,
    "fmin": _LESSER,
    "remainder": (1.0, lambda _, y, a, b: -(a // b)),
    "fmod": (1.0, lambda _, y, a, b: -np.trunc(a / b)),
    "floor_divide": (0.0, 0.0),
    **dict.fromkeys(["floor", "ceil", "trunc", "rint", "sign"], (0.0,)),
}


def slope_of(ufunc: np.ufunc, position: int) -> Slope | float:
    slopes = _SLOPES.get(ufunc.__name__)
    return slopes[position] if slopes else partial(_numeric, ufunc, position)


def _numeric(ufunc: np.ufunc, position: int, rounding: Exact, y: Any, *operands: Any) -> Any:
    x = operands[position]
    step = 2.0**-18 * np.where(x == 0, 1, np.maximum(np.minimum(np.abs(x), 1), 2.0**-16 * np.abs(x)))
    ahead, behind = (
        ufunc(*operands[:position], x + move, *operands[position + 1 :]) for move in (step, -step)
    )
    return (ahead - behind) / ((x + step) - (x - step))
