from itertools import product
from typing import Any

import numpy as np

from optest import AnyOf
from optest.specs.convolution.geometry import Pair, pair

_SURE_WEIGHT = 0.01  # No rounding of a coordinate takes this much of a pixel to zero.


def _nearest_pixels(extent: int, size: int) -> list[np.ndarray]:
    """The exact pixels, then others that a rounded ratio gives, as it straddles a whole coordinate."""
    choices = [np.arange(size) * extent // size]
    for kind in (np.float32, np.float64):
        places: np.ndarray = np.arange(size, dtype=kind)
        ratio, zoom = kind(extent / size), kind(size / extent)
        for coordinates in (places * ratio, places / zoom, places * (1 / zoom)):
            pixels = np.minimum(coordinates.astype(int), extent - 1)
            if all((pixels != known).any() for known in choices):
                choices.append(pixels)
    return choices


def _nearest(x: np.ndarray, size: np.ndarray) -> Any:
    choices = list(product(*map(_nearest_pixels, x.shape[2:], size)))
    first, *others = (x.take(rows, 2).take(columns, 3) for rows, columns in choices)
    if not others:
        return first
    # Where the candidates are equal, the output cannot tell which of them the gradient is owed to.
    sources = np.array([rows[:, None] * x.shape[3] + columns for rows, columns in choices])
    is_open = (sources != sources[0]).any(0) & (np.array(others) == first).all(0)
    return AnyOf(np.ma.array(first, mask=is_open), *others)


def _bilinear(x: np.ndarray, size: np.ndarray, align_corners: bool) -> np.ndarray:
    for count in size:
        x = x.swapaxes(2, 3)
        extent, places = x.shape[3], np.arange(count)
        if align_corners:
            coordinates = places * (extent - 1) / max(count - 1, 1)
        else:
            coordinates = np.maximum((places + 0.5) * extent / count - 0.5, 0)
        low = coordinates.astype(int)
        share = coordinates - low
        x = x.take(low, 3) * (1 - share) + x.take(low + 1, 3, mode="clip") * share
    return x


def interpolate(x: np.ndarray, *, size: Pair, mode: str, align_corners: bool) -> Any:
    if mode == "nearest":
        return _nearest(x, pair(size))
    out = _bilinear(x, pair(size), align_corners)
    if np.isfinite(x).all():
        return out
    must_be_nan = _bilinear(np.isnan(x), pair(size), align_corners) > _SURE_WEIGHT
    return np.ma.array(out, mask=~np.isfinite(x).all((2, 3), keepdims=True) & ~must_be_nan)
