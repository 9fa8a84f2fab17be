"""Reductions of values that are sent to places in a vector, several to a place and in any order."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.complexes import joined
from optest.backends._precision import is_complex, is_floating, parts
from optest.backends._rules import with_extent
from optest.backends._types import Array


def summed_at(xp: Namespace, size: int, places: Array, values: Array) -> Array:
    if is_complex(values):  # CuPy has no atomics for them.
        return joined(xp, *(summed_at(xp, size, places, part) for part in parts(values)))
    total = xp.zeros(size, values.dtype)
    if values.size:
        xp.add.at(total, places.ravel(), values.ravel())
    return total


def counted_at(xp: Namespace, size: int, places: Array) -> Array:
    return summed_at(xp, size, places, xp.ones(places.size, xp.int64))


def extreme_at(xp: Namespace, ufunc: Array, size: int, places: Array, values: Array) -> Array:
    """The maximum or minimum at each place, and 0 where nothing arrives."""
    if is_floating(values):  # CuPy's atomic extremes of floats round to float32, and drop NaN.
        keys = _mirrored_below_zero(xp, values.view(f"i{values.itemsize}"))
        best = _mirrored_below_zero(xp, extreme_at(xp, ufunc, size, places, keys)).view(values.dtype)
        best[places[xp.isnan(values)]] = math.nan
        return best
    best = xp.zeros(size, values.dtype)
    if values.size:
        best[places] = values
        ufunc.at(best, places, values)
    return best


def _mirrored_below_zero(xp: Namespace, bits: Array) -> Array:
    """Turns the bits of floats into integers of the same order, and back."""
    return xp.where(bits < 0, bits ^ xp.iinfo(bits.dtype).max, bits)


def extreme_shares(xp: Namespace, best: Array, places: Array, values: Array) -> Array:
    """Each value's share in the cotangent of its place's extreme: ties split it evenly."""
    hits = (values == best[places]).astype(values.dtype)
    return hits / xp.maximum(summed_at(xp, best.size, places, hits), 1)[places]


def running_products(xp: Namespace, places: Array, values: Array) -> Array:
    """Cumulative products that start afresh with each run of equal places. CuPy has no multiply.at."""
    products, step = values.copy(), 1
    while (same_run := places[step:] == places[:-step]).any():
        products[step:] = xp.where(same_run, products[step:] * products[:-step], products[step:])
        step *= 2
    return products


def places_along(xp: Namespace, shape: tuple[int, ...], index: Array, axis: int) -> Array:
    """The flat places, in an array of `shape`, of its slices at `index` along `axis`."""
    outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    rows = xp.arange(outer)[:, None] * shape[axis] + index
    return (rows[:, :, None] * inner + xp.arange(inner)).ravel()


def summed_along(xp: Namespace, extent: int, index: Array, values: Array, axis: int = 0) -> Array:
    """The adjoint of taking `index` along an axis of length `extent`."""
    shape = with_extent(values.shape, axis, extent)
    places = places_along(xp, shape, index, axis)  # add.at is far quicker on vectors.
    return summed_at(xp, math.prod(shape), places, values).reshape(shape)
