"""Resizing is a sparse linear map along the height, then another along the width."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.segments import summed_along
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_rank, one_of, require, rule
from optest.backends._types import Array, Gradients
from optest.backends._windows import Pair, pair

kernels = Family()


class Blend(NamedTuple):
    """Output place targets[i] takes weights[i] of input place sources[i]. These are host arrays."""

    old: int
    new: int
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def transposed(self) -> "Blend":
        return Blend(self.new, self.old, self.targets, self.sources, self.weights)


@rule("adaptive_avg_pool2d")
def adaptive_avg_pool2d_rule(x: Array, *, output_size: Pair) -> Plan:
    return {"blends": tuple(map(_average, _pixels(x), pair("output_size", output_size, 0)))}


@rule("interpolate")
def interpolate_rule(x: Array, *, size: Pair, mode: str, align_corners: bool) -> Plan:
    sizes = _pixels(x), pair("size", size, 1)
    one_of("mode", mode, "nearest", "bilinear")
    if mode == "nearest":
        require(not align_corners, "align_corners needs mode 'bilinear'")
        return {"blends": tuple(map(_nearest, *sizes))}
    return {"blends": tuple(_linear(old, new, align_corners) for old, new in zip(*sizes, strict=True))}


@kernels.op("adaptive_avg_pool2d", "interpolate", unordered=True)
def resize(xp: Namespace, x: Array, *, blends: Iterable[Blend]) -> Array:
    for axis, blend in enumerate(blends, 2):
        weights = xp.asarray(blend.weights.astype(x.dtype))
        terms = x.take(xp.asarray(blend.sources), axis) * (weights[:, None] if axis == 2 else weights)
        x = summed_along(xp, blend.new, xp.asarray(blend.targets), terms, axis)
    return x


@kernels.grad("adaptive_avg_pool2d", "interpolate", unordered=True)
def resize_grad(xp: Namespace, dout: Array, x: Array, *, blends: Iterable[Blend]) -> Gradients:
    return {"x": resize(xp, dout, blends=map(Blend.transposed, blends))}


def _pixels(x: Array) -> tuple[int, int]:
    floating(x=x)
    has_rank(4, x=x)
    require(min(x.shape[2:]) > 0, f"x {x.shape} has no pixels to resize")
    return x.shape[2:]


def _average(old: int, new: int) -> Blend:
    places = np.arange(new)
    starts = places * old // new
    counts = -(-(places + 1) * old // new) - starts
    targets = places.repeat(counts)
    within = np.arange(targets.size) - (counts.cumsum() - counts)[targets]
    return Blend(old, new, starts[targets] + within, targets, 1 / counts[targets])


def _nearest(old: int, new: int) -> Blend:
    places = np.arange(new)
    return Blend(old, new, places * old // new, places, np.ones(new))


def _linear(old: int, new: int, align_corners: bool) -> Blend:
    # Coordinates are whole fractions, so that none rounds across a pixel.
    places = np.arange(new)
    if align_corners:
        numerators, denominator = places * (old - 1), max(new - 1, 1)
    else:
        numerators, denominator = np.maximum((2 * places + 1) * old - new, 0), 2 * new
    below, part = np.divmod(numerators, denominator)
    sources = np.stack([below, np.minimum(below + 1, old - 1)], 1).ravel()
    weights = np.stack([denominator - part, part], 1).ravel() / denominator
    used = weights > 0
    return Blend(old, new, sources[used], places.repeat(2)[used], weights[used])
