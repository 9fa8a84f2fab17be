"""Resizing is a sparse linear map along the height, then another along the width."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.segments import summed_along
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_rank, one_of, require, rule
from optest.backends._types import Array, Gradients
from optest.backends._windows import PerAxis, per_axis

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
def adaptive_avg_pool2d_rule(x: Array, *, output_size: PerAxis) -> Plan:
    return {"blends": tuple(map(_average, _pixels(x), per_axis("output_size", output_size, 2, 0)))}


class _Zoom(NamedTuple):
    """From `old` pixels to `new`. A new pixel is `numerator / denominator` old ones long."""

    old: int
    new: int
    numerator: float
    denominator: float

    def centres(self, align_corners: bool) -> tuple[np.ndarray, float]:
        """Numerators and their denominator, so that no coordinate rounds across a pixel."""
        places = np.arange(self.new)
        if align_corners:
            return places * (self.old - 1), max(self.new - 1, 1)
        return (2 * places + 1) * self.numerator - self.denominator, 2 * self.denominator


@rule("interpolate")
def interpolate_rule(
    x: Array,
    *,
    size: PerAxis | None,
    mode: str,
    align_corners: bool,
    antialias: bool | None,
    scale_factor: float | Sequence[float] | None,
) -> Plan:
    zooms = _zooms(_pixels(x), size, scale_factor)
    one_of("mode", mode, "nearest", "bilinear", "bicubic")
    if mode == "nearest":
        require(not (align_corners or antialias), "mode 'nearest' takes no align_corners or antialias")
        return {"blends": tuple(map(_nearest, zooms))}
    if antialias:
        require(not align_corners, "antialias takes no align_corners")
        return {"blends": tuple(_antialiased(zoom, mode) for zoom in zooms)}
    blend = _linear if mode == "bilinear" else _cubic
    return {"blends": tuple(blend(zoom, align_corners) for zoom in zooms)}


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


def _zooms(
    pixels: Sequence[int], size: PerAxis | None, factor: float | Sequence[float] | None
) -> list[_Zoom]:
    if size is not None:
        require(factor is None, "give size or scale_factor, not both")
        return [_Zoom(*ends, *ends) for ends in zip(pixels, per_axis("size", size, 2, 1), strict=True)]
    require(factor is not None and np.size(factor) in (1, 2), "give size, or one or two scale factors")
    pairs = list(zip(pixels, np.full(2, factor, float).tolist(), strict=True))
    require(all(1 <= old * zoom < math.inf for old, zoom in pairs), f"{pixels} cannot be scaled by {factor}")
    return [_Zoom(old, int(old * zoom), 1, zoom) for old, zoom in pairs]


def _blend(zoom: _Zoom, sources: np.ndarray, weights: np.ndarray) -> Blend:
    """From a row of taps for each new pixel. Those outside the image read its edge."""
    used = weights != 0
    nearest = sources[used].clip(0, zoom.old - 1).astype(np.intp)
    return Blend(zoom.old, zoom.new, nearest, used.nonzero()[0], weights[used])


def _nearest(zoom: _Zoom) -> Blend:
    sources = np.arange(zoom.new)[:, None] * zoom.numerator // zoom.denominator
    return _blend(zoom, sources, np.ones(sources.shape))


def _linear(zoom: _Zoom, align_corners: bool) -> Blend:
    numerators, denominator = zoom.centres(align_corners)
    below, part = np.divmod(np.maximum(numerators, 0), denominator)
    return _blend(zoom, below[:, None] + np.arange(2), np.stack([denominator - part, part], 1) / denominator)


def _keys(d: np.ndarray, a: float) -> np.ndarray:
    """The cubic kernel at distances up to 2, in factors."""
    return (d - 1) * np.where(d < 1, (a + 2) * d**2 - d - 1, a * (d - 2) ** 2)


def _cubic(zoom: _Zoom, align_corners: bool) -> Blend:
    numerators, denominator = zoom.centres(align_corners)
    below, part = np.divmod(numerators, denominator)
    taps = np.arange(-1, 3)
    return _blend(zoom, below[:, None] + taps, _keys(np.abs(part[:, None] / denominator - taps), -0.75))


def _antialiased(zoom: _Zoom, mode: str) -> Blend:
    numerators, denominator = zoom.centres(False)
    centres, stretch = numerators[:, None] / denominator, max(zoom.numerator / zoom.denominator, 1)
    radius = stretch * (1 if mode == "bilinear" else 2)
    sources = np.ceil(centres - radius) + np.arange(int(2 * radius) + 1)
    distances = np.abs(sources - centres) / stretch
    weights = 1 - distances if mode == "bilinear" else _keys(distances, -0.5)
    weights *= (np.abs(sources - centres) < radius) & (sources >= 0) & (sources < zoom.old)
    return _blend(zoom, sources, weights / weights.sum(1, keepdims=True))
