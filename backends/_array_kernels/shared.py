"""Pieces that several families use."""

from typing import TypeAlias

from optest.backends._array_kernels import Namespace
from optest.backends._precision import Array

Gradients: TypeAlias = dict[str, Array]


def sigmoid(xp: Namespace, x: Array) -> Array:
    return 1 / (1 + xp.exp(-x))


def sigmoid_slope(xp: Namespace, x: Array) -> Array:
    decay = xp.exp(-xp.abs(x))
    return decay / (1 + decay) ** 2


def silu(xp: Namespace, x: Array) -> Array:
    return x * sigmoid(xp, x)


def silu_slope(xp: Namespace, x: Array) -> Array:
    return sigmoid(xp, x) + x * sigmoid_slope(xp, x)


def summed_at(xp: Namespace, size: int, places: Array, values: Array) -> Array:
    """A vector of `size` zeros, with each of `values` added at its place."""
    total = xp.zeros(size, values.dtype)
    if values.size:
        xp.add.at(total, places.ravel(), values.ravel())
    return total


def summed_rows(xp: Namespace, count: int, rows: Array, values: Array) -> Array:
    """A matrix of `count` zero rows, with values[i] added to row rows[i]."""
    width = values.shape[1]
    places = rows.astype(xp.int64)[:, None] * width + xp.arange(width)  # add.at is quickest on vectors.
    return summed_at(xp, count * width, places, values).reshape(count, width)
