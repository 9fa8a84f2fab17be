"""Each op is its value, and its gradients in x and in y for the cotangent g."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.complexes import divide, logaddexp, power
from optest.backends._array_kernels._support.formulas import sigmoid, unbroadcast
from optest.backends._families import Family
from optest.backends._precision import is_floating, is_inexact
from optest.backends._rules import Plan, computable, floating, inexact, numeric, ordered, rule, same_dtype
from optest.backends._types import Array, Gradients

kernels = Family()


def define_binary(
    family: Family,
    name: str,
    value: Callable[[Namespace, Array, Array], Array],
    gradients: Callable[[Namespace, Array, Array, Array], tuple[Array, Array]],
) -> None:
    family.op(name)(value)
    family.grad(name)(lambda xp, dout, x, y: _by_name(gradients(xp, dout, x, y), x, y))


_define = partial(define_binary, kernels)


def _by_name(gradients: tuple[Array, Array], x: Array, y: Array) -> Gradients:
    return {"x": unbroadcast(gradients[0], x.shape), "y": unbroadcast(gradients[1], y.shape)}


# Of CuPy's divisions only fmod of floats, and remainder and floor_divide of integers, are exact.
def _fmod(xp: Namespace, x: Array, y: Array) -> Array:
    if is_floating(x):
        return xp.fmod(x, y)
    rest = x % y
    return xp.where(_opposed(rest, x), rest - y, rest)


def _remainder(xp: Namespace, x: Array, y: Array) -> Array:
    if not is_floating(x):
        return x % y
    rest = _rest(xp, x, y)
    return xp.copysign(xp.where(_opposed(rest, y), rest + y, rest), y).astype(x.dtype, copy=False)


def _floor_divide(xp: Namespace, x: Array, y: Array) -> Array:
    if not is_floating(x):
        return x // y
    rest = _rest(xp, x, y)
    whole = (xp.rint((x - rest) / y) - _opposed(rest, y)).astype(x.dtype, copy=False)
    return xp.where(xp.isfinite(rest) & xp.isfinite(y), xp.copysign(whole, x / y), x / y)


def _rest(xp: Namespace, x: Array, y: Array) -> Array:
    """In float64, as CuPy would take a subnormal float32 for 0, and its sign decides a whole step of y."""
    return xp.fmod(x, y, dtype=xp.float64)


def _opposed(rest: Array, other: Array) -> Array:
    return (rest != 0) & ((rest < 0) != (other < 0))


def _fmod_gradients(xp: Namespace, g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    return g, -g * xp.rint((x - xp.fmod(x, y)) / y)


def _pow_gradients(xp: Namespace, g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    out = power(xp, x, y)
    # Dividing by x spares the rounding of y - 1, which a far-out x magnifies.
    usable = xp.isfinite(out) & (xp.abs(out) >= float(xp.finfo(x.dtype).tiny))
    lowered = xp.where(usable, divide(xp, out, x), power(xp, x, y - 1))
    return xp.where(y == 0, 0, g * y * lowered), xp.where((x == 0) & (y.real >= 0), 0, g * xp.log(x) * out)


def _divide_gradients(xp: Namespace, g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    in_x = divide(xp, g, y)
    return in_x, -in_x * divide(xp, x, y)


def _to_winner(xp: Namespace, g: Array, x_wins: Array, y_wins: Array) -> tuple[Array, Array]:
    share = xp.where(x_wins | y_wins, g, g / 2)
    return xp.where(y_wins, 0, share), xp.where(x_wins, 0, share)


def _copysign_gradients(xp: Namespace, g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    return xp.where(xp.signbit(y), -g, g) * xp.sign(x), xp.zeros(g.shape, g.dtype)


def _logaddexp_gradients(xp: Namespace, g: Array, x: Array, y: Array) -> tuple[Array, Array]:
    gap = xp.where(x == y, 0, x - y)
    return g * sigmoid(xp, gap), g * sigmoid(xp, -gap)


@rule("add", "multiply")
def any_dtype_rule(x: Array, y: Array) -> Plan:
    computable(x=x, y=y)
    return {"shape": np.broadcast_shapes(x.shape, y.shape)}


_define("add", lambda xp, x, y: x + y, lambda xp, g, x, y: (g, g))
_define("multiply", lambda xp, x, y: x * y, lambda xp, g, x, y: (g * y, g * x))


@rule("maximum", "minimum")
def ordered_rule(x: Array, y: Array) -> Plan:
    ordered(x=x, y=y)
    return any_dtype_rule(x, y)


_define("maximum", lambda xp, x, y: xp.maximum(x, y), lambda xp, g, x, y: _to_winner(xp, g, x > y, y > x))
_define("minimum", lambda xp, x, y: xp.minimum(x, y), lambda xp, g, x, y: _to_winner(xp, g, x < y, y < x))


@rule("subtract", "pow")
def numeric_rule(x: Array, y: Array) -> Plan:
    numeric(x=x, y=y)
    return any_dtype_rule(x, y)


_define("subtract", lambda xp, x, y: x - y, lambda xp, g, x, y: (g, -g))
_define("pow", lambda xp, x, y: power(xp, x, y if is_inexact(y) else xp.maximum(y, 0)), _pow_gradients)


@rule("floor_divide", "remainder", "fmod")
def whole_division_rule(x: Array, y: Array) -> Plan:
    numeric(x=x, y=y)
    return ordered_rule(x, y)


kernels.op("floor_divide")(_floor_divide)
_define("remainder", _remainder, lambda xp, g, x, y: (g, -g * _floor_divide(xp, x, y)))
_define("fmod", _fmod, _fmod_gradients)


@rule("divide", "logaddexp")
def inexact_rule(x: Array, y: Array) -> Plan:
    inexact(x=x, y=y)
    return any_dtype_rule(x, y)


_define("divide", divide, _divide_gradients)
_define("logaddexp", logaddexp, _logaddexp_gradients)


@rule("copysign")
def floating_pair_rule(x: Array, y: Array) -> Plan:
    floating(x=x, y=y)
    return any_dtype_rule(x, y)


_define("copysign", lambda xp, x, y: xp.copysign(x, y), _copysign_gradients)


@rule("lerp")
def lerp_rule(x: Array, end: Array, weight: Array) -> Plan:
    inexact(x=x, end=end, weight=weight)
    return {"shape": np.broadcast_shapes(x.shape, end.shape, weight.shape)}


@kernels.op("lerp")
def lerp(xp: Namespace, x: Array, end: Array, weight: Array) -> Array:
    return (1 - weight) * x + weight * end


@kernels.grad("lerp")
def lerp_grad(xp: Namespace, dout: Array, x: Array, end: Array, weight: Array) -> Gradients:
    return {
        "x": unbroadcast(dout * (1 - weight), x.shape),
        "end": unbroadcast(dout * weight, end.shape),
        "weight": unbroadcast(dout * (end - x), weight.shape),
    }


@rule("where")
def where_rule(condition: Array, x: Array, y: Array) -> Plan:
    if condition.dtype != bool:
        raise TypeError(f"condition must be bool, not {condition.dtype}")
    same_dtype(x=x, y=y)
    return {"shape": np.broadcast_shapes(condition.shape, x.shape, y.shape)}


@kernels.op("where", moves=True)  # Not raw: CuPy's has no loop for bfloat16.
def where(xp: Namespace, condition: Array, x: Array, y: Array) -> Array:
    return xp.where(condition, x, y)


@kernels.grad("where")
def where_grad(xp: Namespace, dout: Array, condition: Array, x: Array, y: Array) -> Gradients:
    return _by_name((xp.where(condition, dout, 0), xp.where(condition, 0, dout)), x, y)


@rule("clip")
def clip_rule(x: Array, *, min: float | None, max: float | None) -> Plan:
    numeric(x=x)
    ordered(x=x)
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    return {"low": _bound(low, x), "high": _bound(high, x)}


@kernels.op("clip")
def clip(xp: Namespace, x: Array, *, low: float, high: float) -> Array:
    return xp.minimum(xp.maximum(x, low), high)


@kernels.grad("clip")
def clip_grad(xp: Namespace, dout: Array, x: Array, *, low: float, high: float) -> Gradients:
    return {"x": xp.where((x < low) | (x > high), 0, dout)}


def _bound(value: float, x: Array) -> float:
    if is_floating(x):
        return float(value)
    limits = np.iinfo(x.dtype)
    return int(min(max(value, limits.min), limits.max))
