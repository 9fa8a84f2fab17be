"""Loops over planes: one channel of one image each."""

import math

import numpy as np

from optest.backends._arguments.windows import Sweep, Window
from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._compiling import compiled, helper
from optest.backends.numba_backend._helpers import (
    beats,
)
from optest.backends.numba_backend._layout import folded

kernels = Family()


@helper
def _covered(axis: Sweep, stop: int) -> tuple[int, int]:
    """The first place in the image that a stop's window reads, and the end of those that it reads."""
    start = stop * axis.stride - axis.padding
    end = min(start + (axis.taps - 1) * axis.dilation + 1, axis.size)
    return (start % axis.dilation if start < 0 else start), end


@helper
def _first_maximum(plane: Array, down: Sweep, across: Sweep, i: int, j: int) -> tuple[float, int]:
    """A window's maximum and its flat place, which is -1 if the window holds only padding."""
    (top, bottom), (left, right) = _covered(down, i), _covered(across, j)
    best, place = plane.dtype.type(-math.inf), -1
    for row in range(top, bottom, down.dilation):
        for column in range(left, right, across.dilation):
            if place < 0 or beats(plane[row, column], best, True):
                best, place = plane[row, column], row * across.size + column
    return best, place


@kernels.op("max_pool2d")
def max_pool2d(x: Array, *, window: Window, shape: Shape) -> Array:
    out = np.empty(shape, x.dtype)
    _max_pool(folded(x, 2, 3), *window, folded(out, 2, 3))
    return out


@compiled
def _max_pool(x: Array, down: Sweep, across: Sweep, out: Array) -> None:
    for plane in range(x.shape[0]):
        for i in range(down.stops):
            for j in range(across.stops):
                out[plane, i, j] = _first_maximum(x[plane], down, across, i, j)[0]


@kernels.grad("max_pool2d")
def max_pool2d_grad(dout: Array, x: Array, *, window: Window) -> Gradients:
    dx = np.zeros_like(x)
    _max_pool_grad(folded(dout, 2, 3), folded(x, 2, 3), *window, folded(dx, 2))
    return {"x": dx}


@compiled
def _max_pool_grad(dout: Array, x: Array, down: Sweep, across: Sweep, dx: Array) -> None:
    for plane in range(x.shape[0]):
        for i in range(down.stops):
            for j in range(across.stops):
                place = _first_maximum(x[plane], down, across, i, j)[1]
                if place >= 0:
                    dx[plane, place] += dout[plane, i, j]


@kernels.op("avg_pool2d")
def avg_pool2d(x: Array, *, window: Window, shape: Shape, divisors: Array) -> Array:
    out = np.empty(shape, x.dtype)
    _avg_pool(folded(x, 2, 3), *window, divisors, folded(out, 2, 3))
    return out


@compiled
def _avg_pool(x: Array, down: Sweep, across: Sweep, divisors: Array, out: Array) -> None:
    for plane in range(x.shape[0]):
        for i in range(down.stops):
            top, bottom = _covered(down, i)
            for j in range(across.stops):
                (left, right), total = _covered(across, j), 0.0
                for row in range(top, bottom):
                    for column in range(left, right):
                        total += x[plane, row, column]
                out[plane, i, j] = total / divisors[i, j]


@kernels.grad("avg_pool2d")
def avg_pool2d_grad(dout: Array, x: Array, *, window: Window, divisors: Array) -> Gradients:
    dx = np.zeros_like(x)
    _avg_pool_grad(folded(dout, 2, 3), *window, divisors, folded(dx, 2, 3))
    return {"x": dx}


@compiled
def _avg_pool_grad(dout: Array, down: Sweep, across: Sweep, divisors: Array, dx: Array) -> None:
    for plane in range(dx.shape[0]):
        for i in range(down.stops):
            top, bottom = _covered(down, i)
            for j in range(across.stops):
                (left, right), share = _covered(across, j), dout[plane, i, j] / divisors[i, j]
                for row in range(top, bottom):
                    for column in range(left, right):
                        dx[plane, row, column] += share
