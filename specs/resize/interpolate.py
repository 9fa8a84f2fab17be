import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from optest import AnyOf
from optest.specs.convolution.geometry import PerAxis, per_axis
from optest.specs.resize.filters import cubic, triangle

_SURE_WEIGHT = 0.01  # No rounding of a coordinate takes this much of a pixel to zero.


class _Axis(NamedTuple):
    """It goes from `extent` pixels to `size`, and `old` pixels of x are as long as `new` of the result."""

    extent: int
    size: int
    old: float
    new: float

    def coordinates(self, align_corners: bool) -> np.ndarray:
        places = np.arange(self.size)
        if align_corners:
            return places * (self.extent - 1) / max(self.size - 1, 1)
        return (places + 0.5) * self.old / self.new - 0.5


def _axes(x: np.ndarray, size: PerAxis | None, scale_factor: Any) -> list[_Axis]:
    if size is not None:
        return [_Axis(*ends, *ends) for ends in zip(x.shape[2:], per_axis(size, x), strict=True)]
    zooms = zip(x.shape[2:], np.broadcast_to(scale_factor, 2), strict=True)
    return [_Axis(extent, math.floor(extent * zoom), 1, zoom) for extent, zoom in zooms]


def _nearest_pixels(axis: _Axis) -> list[np.ndarray]:
    """The exact pixels, then others that a rounded ratio gives, as it straddles a whole coordinate."""
    choices = [(np.arange(axis.size) * axis.old // axis.new).astype(int)]
    for kind in (np.float32, np.float64):
        places: np.ndarray = np.arange(axis.size, dtype=kind)
        ratio, zoom = kind(axis.old / axis.new), kind(axis.new / axis.old)
        for coordinates in (places * ratio, places / zoom, places * (1 / zoom)):
            pixels = np.minimum(coordinates.astype(int), axis.extent - 1)
            if all((pixels != known).any() for known in choices):
                choices.append(pixels)
    return choices


def _nearest(x: np.ndarray, axes: list[_Axis]) -> Any:
    choices = list(product(*map(_nearest_pixels, axes)))
    first, *others = (x.take(rows, 2).take(columns, 3) for rows, columns in choices)
    if not others:
        return first
    # Where the candidates are equal, the output cannot tell which of them the gradient is owed to.
    sources = np.array([rows[:, None] * x.shape[3] + columns for rows, columns in choices])
    is_open = (sources != sources[0]).any(0) & (np.array(others) == first).all(0)
    return AnyOf(np.ma.array(first, mask=is_open), *others)


def _linear(x: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    coordinates = np.maximum(coordinates, 0)
    low = coordinates.astype(int)
    share = coordinates - low
    return x.take(low, 3) * (1 - share) + x.take(low + 1, 3, mode="clip") * share


def _filtered(x: np.ndarray, coordinates: np.ndarray, axis: _Axis, mode: str, antialias: bool) -> np.ndarray:
    stretch = max(axis.old / axis.new, 1) if antialias else 1
    reach = math.ceil(stretch * (2 if mode == "bicubic" else 1))
    pixels = np.floor(coordinates).astype(int) + np.arange(1 - reach, reach + 1)[:, None]
    distances = np.abs(pixels - coordinates) / stretch
    weights = cubic(distances, -0.5 if antialias else -0.75) if mode == "bicubic" else triangle(distances)
    if antialias:
        weights = np.where((pixels >= 0) & (pixels < axis.extent), weights, 0)
        weights = weights / weights.sum(0)
    return (x.take(pixels, 3, mode="clip") * weights).sum(3)


def interpolate(
    x: np.ndarray,
    *,
    size: PerAxis | None,
    mode: str,
    align_corners: bool,
    antialias: bool | None,
    scale_factor: Any,
) -> Any:
    def resized(image: np.ndarray) -> np.ndarray:
        for axis in axes:
            image, coordinates = image.swapaxes(2, 3), axis.coordinates(align_corners)
            if mode == "bilinear" and not antialias:
                image = _linear(image, coordinates)
            else:
                image = _filtered(image, coordinates, axis, mode, bool(antialias))
        return image

    axes = _axes(x, size, scale_factor)
    if mode == "nearest":
        return _nearest(x, axes)
    if np.isfinite(x).all():
        return resized(x)
    must_be_nan = np.abs(resized(np.isnan(x))) > _SURE_WEIGHT
    return np.ma.array(resized(x), mask=~np.isfinite(x).all((2, 3), keepdims=True) & ~must_be_nan)
