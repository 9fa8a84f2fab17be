"""Formulas and reshapings that several families use."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.complexes import rightwards
from optest.backends._precision import is_complex, is_inexact
from optest.backends._types import Array, Axes


def sigmoid(xp: Namespace, x: Array) -> Array:
    if is_complex(x):  # An exponential that overflowed would give NaN.
        decay = xp.exp(-rightwards(xp, x))
        return xp.where(x.real < 0, decay, 1) / (1 + decay)
    return 1 / (1 + xp.exp(-x))


def sigmoid_slope(xp: Namespace, x: Array) -> Array:
    decay = xp.exp(-rightwards(xp, x))
    return decay / (1 + decay) ** 2


def silu(xp: Namespace, x: Array) -> Array:
    return x * sigmoid(xp, x)


def silu_slope(xp: Namespace, x: Array) -> Array:
    return sigmoid(xp, x) + x * sigmoid_slope(xp, x)


def softplus(xp: Namespace, x: Array) -> Array:
    return xp.maximum(x, 0) + xp.log1p(xp.exp(-xp.abs(x)))


def total_dtype(xp: Namespace, x: Array) -> object:
    """The dtype of a sum or a product."""
    return x.dtype if is_inexact(x) else xp.int64


def mean_over(x: Array, axes: Axes) -> Array:
    return x.sum(axes, keepdims=True) / math.prod(x.shape[axis] for axis in axes)


def centred(x: Array, axes: Axes) -> Array:
    """x less its mean. The second pass removes the first mean's rounding, which can dwarf the spread."""
    rough = x - mean_over(x, axes)
    return rough - mean_over(rough, axes)


def peak(x: Array, axes: Axes) -> Array:
    """The largest real part, or 0 where there are no terms."""
    return x.real.max(axes, keepdims=True) if x.size else x.real.sum(axes, keepdims=True)


def softmax(xp: Namespace, x: Array, axes: Axes) -> Array:
    powers = xp.exp(x - peak(x, axes))
    powers /= powers.sum(axes, keepdims=True)
    return powers


def softmax_adjoint(dout: Array, out: Array, axis: int) -> Array:
    return out * (dout - (dout * out).sum(axis, keepdims=True))


def log_softmax(xp: Namespace, x: Array, axis: int) -> Array:
    shifted = x - peak(x, (axis,))
    shifted -= xp.log(xp.exp(shifted).sum(axis, keepdims=True))
    return shifted


def unbroadcast(gradient: Array, shape: tuple[int, ...]) -> Array:
    """The adjoint of broadcasting from `shape`, as a new array."""
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    axes = tuple(axis for axis, extent in enumerate(padded) if extent != gradient.shape[axis])
    return (gradient.sum(axes) if axes else gradient.copy()).reshape(shape)


def merged(x: Array, start: int, stop: int) -> Array:
    """x with the axes from `start` to `stop` made one. Unlike a -1 in reshape, it works on empty arrays."""
    return x.reshape(*x.shape[:start], math.prod(x.shape[start:stop]), *x.shape[stop:])


def products_before(xp: Namespace, x: Array) -> Array:
    """The product of the elements before each one, along the last axis."""
    products = xp.ones(x.shape, x.dtype)
    products[..., 1:] = xp.cumprod(x[..., :-1], -1)
    return products
