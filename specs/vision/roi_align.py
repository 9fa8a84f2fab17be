"""Bilinear samples on a regular grid are separable, so a box is a matrix on each side of its image."""

from typing import Any

import numpy as np

from optest.specs.convolution.geometry import PerAxis, per_axis
from optest.specs.resize.filters import triangle

_SURE_WEIGHT = 0.25  # A pixel with this weight is too near for any rounding of the coordinates to miss it.


def _averages(ends: np.ndarray, extent: int, bins: int, sampling_ratio: int, aligned: bool) -> np.ndarray:
    """[boxes, 1, bins, extent]: the mean weight of each pixel over the samples of each bin."""
    start, stop = (ends - 0.5 if aligned else ends).T[..., None, None]
    step = (stop - start if aligned else np.maximum(stop - start, 1)) / bins
    counts = np.full(step.shape, sampling_ratio) if sampling_ratio > 0 else np.ceil(step).astype(int)
    samples, divisors = np.arange(counts.max(initial=0)), np.maximum(counts, 1)
    at = start + np.arange(bins)[:, None] * step + (samples + 0.5) * step / divisors
    weights = triangle(np.abs(np.clip(at, 0, extent - 1)[..., None] - np.arange(extent)))
    is_taken = (samples < counts) & (at >= -1) & (at <= extent)
    return (np.where(is_taken[..., None], weights, 0).sum(2) / divisors)[:, None]


def roi_align(
    x: np.ndarray,
    boxes: np.ndarray,
    *,
    output_size: PerAxis,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
) -> np.ndarray:
    images, corners = x[boxes[:, 0].astype(int)], boxes[:, 1:] * spatial_scale
    down, across = (
        _averages(ends, extent, bins, sampling_ratio, aligned)
        for ends, extent, bins in zip(
            (corners[:, 1::2], corners[:, ::2]), x.shape[2:], per_axis(output_size, x), strict=True
        )
    )
    out = down @ images @ across.mT
    if np.isfinite(x).all():
        return out
    must_be_nan = down @ np.isnan(images) @ across.mT > _SURE_WEIGHT
    return np.ma.array(out, mask=~np.isfinite(images).all((2, 3), keepdims=True) & ~must_be_nan)


def most_terms(x: np.ndarray, boxes: np.ndarray, *, output_size: PerAxis, **attrs: Any) -> float:
    """Four pixels for each sample of the largest bin."""
    sides = (boxes[:, [4, 3]] - boxes[:, [2, 1]]) * attrs["spatial_scale"]
    counts = np.ceil(sides / per_axis(output_size, x)).prod(1).max(initial=1)
    return 4 * (attrs["sampling_ratio"] ** 2 if attrs["sampling_ratio"] > 0 else counts)


def regions(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, np.ndarray]:
    """Boxes in no order of their images. Some cross the edges, and some are smaller than a pixel."""
    (batch, _, height, width), count = inputs["x"].shape, len(inputs["boxes"])
    first, last = np.sort(rng.uniform(-0.25, 1.25, (2, count, 2)), 0) * (width, height)
    last = np.where(rng.random((count, 2)) < 0.2, first + rng.uniform(0.25, 1, (count, 2)), last)
    corners = np.hstack([first, last]) / attrs["spatial_scale"]
    return {"boxes": np.column_stack([rng.integers(batch, size=count), corners])}
