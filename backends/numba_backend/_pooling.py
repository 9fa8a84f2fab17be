"""A row of windows at a time: a vectorised pass pools their rows into a padded line, which is pooled next.

Every image is taken as a volume, with the rows of all its layers on one axis.
Places along the line are unsigned, which spares Numba's test for a negative index.
"""

import math
from typing import Any

import numpy as np

from optest import Saved
from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends._windows import Sweep, Window
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import beats, clear
from optest.backends.numba_backend._support.layout import dense, folded
from optest.backends.numba_backend._support.patches import in_three_axes
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()

_NOWHERE = np.iinfo(np.int64).max


def _planes(image: Array) -> Array:
    return folded(image, 2, image.ndim - 1)


def _line(window: Window, padding: float, dtype: np.dtype | type) -> Array:
    return np.full(window[-1].padded_size, padding, dtype)


@helper
def _read(axis: Sweep, stop: int) -> range:
    """The places in the image that a stop reads."""
    start = stop * axis.stride - axis.padding
    end = min(start + (axis.taps - 1) * axis.dilation + 1, axis.size)
    return range(start % axis.dilation if start < 0 else start, end, axis.dilation)


@helper(forceinline=True)
def _layers_and_rows(deep: Sweep, down: Sweep, stop: int) -> tuple[range, range]:
    """Those that a row of windows reads. An image, which has one layer, is spared the division."""
    inward = 0 if stop < down.stops else stop // down.stops
    return _read(deep, inward), _read(down, stop - inward * down.stops)


@helper
def _place(across: Sweep, stop: int, tap: int) -> np.uintp:
    return np.uintp(stop * across.stride + tap * across.dilation)


@helper
def _larger(a: float, b: float) -> float:
    """NaN wins. One test, since two compile to a branch that the data makes unpredictable."""
    return b if (b != b) | (b > a) else a


@kernels.op("max_pool1d", "max_pool2d", "max_pool3d")
def max_pool(x: Array, *, window: Window, shape: Shape) -> Saved:
    out, places = np.empty(shape, x.dtype), np.empty(shape, np.int64)
    lines = _line(window, -math.inf, x.dtype), _line(window, _NOWHERE, np.int64)
    _max_pool(_planes(x), *in_three_axes(window), *lines, _planes(out), _planes(places))
    return Saved(out, places)  # Finding them again would take most of the gradient's time.


@threaded("x", "out", "places", own=["line", "origins"])
@compiled
def _max_pool(
    x: Array, deep: Sweep, down: Sweep, across: Sweep, line: Array, origins: Array, out: Array, places: Array
) -> None:
    """`origins` has the flat place in the plane of each maximum in `line`. The first of a tie wins."""
    inside, found_at = line[across.padding :], origins[across.padding :]
    for plane in range(x.shape[0]):
        for i in range(deep.stops * down.stops):
            for column in range(across.size):
                inside[column], found_at[column] = -math.inf, _NOWHERE
            layers, rows = _layers_and_rows(deep, down, i)
            for layer in layers:
                for row in rows:
                    pixels = x[plane, layer * down.size + row]
                    for column in range(across.size):
                        value, best, origin = pixels[column], inside[column], found_at[column]
                        wins = (origin == _NOWHERE) | ((best == best) & (not value <= best))
                        inside[column] = value if wins else best
                        found_at[column] = (
                            (layer * down.size + row) * across.size + column if wins else origin
                        )
            largest = out[plane, i]
            for j in range(across.stops):
                largest[j] = line[_place(across, j, 0)]
            for tap in range(1, across.taps):
                for j in range(across.stops):
                    largest[j] = _larger(largest[j], line[_place(across, j, tap)])
            for j in range(across.stops):
                first, best = _NOWHERE, largest[j]
                for tap in range(across.taps):
                    at = _place(across, j, tap)
                    is_maximum = (line[at] == best) | (line[at] != line[at])
                    first = min(first, origins[at] | (0 if is_maximum else _NOWHERE))
                places[plane, i, j] = first


@kernels.grad("max_pool1d", "max_pool2d", "max_pool3d")
def max_pool_grad(dout: Array, x: Array, *, saved: Array) -> Gradients:
    dx = np.empty_like(x)
    _max_pool_grad(folded(dout, 2), folded(saved, 2), folded(dx, 2))
    return {"x": dx}


@threaded("dout", "places", "dx")
@compiled
def _max_pool_grad(dout: Array, places: Array, dx: Array) -> None:
    for plane in range(dx.shape[0]):
        clear(dx[plane])
        for i in range(places.shape[1]):
            if 0 <= places[plane, i] < dx.shape[1]:  # A dilated window may hold only padding.
                dx[plane, np.uintp(places[plane, i])] += dout[plane, i]


@kernels.op("max_pool2d_with_indices")
def max_pool2d_with_indices(x: Array, *, window: Window, shape: Shape) -> tuple[Array, Array]:
    out, places = np.empty(shape, x.dtype), np.empty(shape, np.int64)
    _first_maxima(folded(x, 2), *window, _planes(out), _planes(places))
    return out, places


@threaded("x", "out", "places")
@compiled
def _first_maxima(x: Array, down: Sweep, across: Sweep, out: Array, places: Array) -> None:
    for plane in range(x.shape[0]):
        for i in range(down.stops):
            for j in range(across.stops):
                best = -1
                for row in _read(down, i):
                    for column in _read(across, j):
                        place = row * across.size + column
                        if best < 0 or beats(x[plane, place], x[plane, best], True):
                            best = place
                out[plane, i, j], places[plane, i, j] = x[plane, best], best


@kernels.grad("max_pool2d_with_indices")
def max_pool2d_with_indices_grad(dout: Array, x: Array, *, outputs: Any) -> Gradients:
    return max_pool_grad(dout, x, saved=dense(outputs[1]))


@kernels.op("avg_pool1d", "avg_pool2d", "avg_pool3d")
def avg_pool(x: Array, *, window: Window, shape: Shape, divisors: Array) -> Array:
    out = np.empty(shape, x.dtype)
    _avg_pool(
        _planes(x), *in_three_axes(window), folded(divisors, -1), _line(window, 0, x.dtype), _planes(out)
    )
    return out


@threaded("x", "out", own=["line"])
@compiled
def _avg_pool(
    x: Array, deep: Sweep, down: Sweep, across: Sweep, divisors: Array, line: Array, out: Array
) -> None:
    inside = line[across.padding :]
    for plane in range(x.shape[0]):
        for i in range(deep.stops * down.stops):
            clear(line)
            layers, rows = _layers_and_rows(deep, down, i)
            for layer in layers:
                for row in rows:
                    pixels = x[plane, layer * down.size + row]
                    for column in range(across.size):
                        inside[column] += pixels[column]
            totals = out[plane, i]
            clear(totals)
            for tap in range(across.taps):
                for j in range(across.stops):
                    totals[j] += line[_place(across, j, tap)]
            for j in range(across.stops):
                totals[j] /= divisors[i, j]


@kernels.grad("avg_pool1d", "avg_pool2d", "avg_pool3d")
def avg_pool_grad(dout: Array, x: Array, *, window: Window, divisors: Array) -> Gradients:
    dx, shares = np.zeros_like(x), np.empty(divisors.shape[-1], x.dtype)
    _avg_pool_grad(
        _planes(dout),
        *in_three_axes(window),
        folded(divisors, -1),
        shares,
        _line(window, 0, x.dtype),
        _planes(dx),
    )
    return {"x": dx}


@threaded("dout", "dx", own=["shares", "line"])
@compiled
def _avg_pool_grad(
    dout: Array,
    deep: Sweep,
    down: Sweep,
    across: Sweep,
    divisors: Array,
    shares: Array,
    line: Array,
    dx: Array,
) -> None:
    inside = line[across.padding :]
    for plane in range(dx.shape[0]):
        for i in range(deep.stops * down.stops):
            for j in range(across.stops):
                shares[j] = dout[plane, i, j] / divisors[i, j]
            clear(line)
            for tap in range(across.taps):
                for j in range(across.stops):
                    line[_place(across, j, tap)] += shares[j]
            layers, rows = _layers_and_rows(deep, down, i)
            for layer in layers:
                for row in rows:
                    pixels = dx[plane, layer * down.size + row]
                    for column in range(across.size):
                        pixels[column] += inside[column]
