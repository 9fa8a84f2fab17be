"""Sampling at given points is a weighted gather of pixels, and its gradient a scatter."""

import math
from typing import Any, NamedTuple

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.cubic import cubic_slopes, cubic_weights
from optest.backends._array_kernels._support.formulas import merged
from optest.backends._array_kernels._support.segments import summed_along
from optest.backends._families import Family
from optest.backends._precision import widen
from optest.backends._rules import Plan, floating, has_rank, has_shape, one_of, require, rule
from optest.backends._types import Array, Gradients, Shape
from optest.backends._windows import PerAxis, per_axis

kernels = Family()


class _Taps(NamedTuple):
    """Along one axis of the image, as [images or boxes, rows, columns, taps] or what broadcasts to that."""

    pixels: Array
    weights: Array


def _places(shape: Shape, images: Array, down: _Taps, across: _Taps) -> Array:
    """Of each pair of taps, among all the pixels of the batch."""
    rows = images[:, None, None, None] * shape[2] + down.pixels
    return rows[..., None] * shape[3] + across.pixels[..., None, :]


def _gathered(x: Array, places: Array) -> Array:
    """With the channels last."""
    return merged(x.transpose(0, 2, 3, 1), 0, 3)[places]


def _blended(pixels: Array, down: Array, across: Array) -> Array:
    lines = (pixels * across[..., None, :, None]).sum(4)
    return (lines * down[..., None]).sum(3).transpose(0, 3, 1, 2)


def _scattered(xp: Namespace, dout: Array, shape: Shape, places: Array, down: Array, across: Array) -> Array:
    batch, channels, height, width = shape
    terms = (
        dout.transpose(0, 2, 3, 1)[:, :, :, None, None] * (down[..., None] * across[..., None, :])[..., None]
    )
    total = summed_along(xp, batch * height * width, places.ravel(), merged(terms, 0, 5))
    return total.reshape(batch, height, width, channels).transpose(0, 3, 1, 2)


def _check_image(x: Array) -> None:
    has_rank(4, x=x)
    require(min(x.shape[2:]) > 0, f"x {x.shape} has no pixels to sample")


@rule("grid_sample")
def grid_sample_rule(x: Array, grid: Array, *, mode: str, padding_mode: str, align_corners: bool) -> Plan:
    floating(x=x, grid=grid)
    _check_image(x)
    has_rank(4, grid=grid)
    has_shape((len(x), *grid.shape[1:3], 2), grid=grid)
    one_of("mode", mode, "bilinear", "nearest", "bicubic")
    one_of("padding_mode", padding_mode, "zeros", "border", "reflection")
    return {"sampling": (mode, padding_mode, align_corners)}


@kernels.op("grid_sample")
def grid_sample(xp: Namespace, x: Array, grid: Array, *, sampling: Any) -> Array:
    (down, _), (across, _) = _grid_axes(xp, x, grid, sampling)
    return _blended(
        _gathered(x, _places(x.shape, xp.arange(len(x)), down, across)), down.weights, across.weights
    )


@kernels.grad("grid_sample", unordered=True)
def grid_sample_grad(xp: Namespace, dout: Array, x: Array, grid: Array, *, sampling: Any) -> Gradients:
    (down, down_slopes), (across, across_slopes) = _grid_axes(xp, x, grid, sampling)
    places = _places(x.shape, xp.arange(len(x)), down, across)
    pixels = _gathered(x, places)
    slopes = _blended(pixels, down.weights, across_slopes), _blended(pixels, down_slopes, across.weights)
    return {
        "x": _scattered(xp, dout, x.shape, places, down.weights, across.weights),
        "grid": xp.stack([(dout * slope).sum(1) for slope in slopes], -1),
    }


def _grid_axes(xp: Namespace, x: Array, grid: Array, sampling: Any) -> list[tuple[_Taps, Array]]:
    return [_grid_taps(xp, grid[..., 3 - axis], x.shape[axis], *sampling) for axis in (2, 3)]


def _grid_taps(
    xp: Namespace, grid: Array, extent: int, mode: str, padding_mode: str, align_corners: bool
) -> tuple[_Taps, Array]:
    """With the derivatives of the weights by the grid."""
    span = extent - 1 if align_corners else extent
    at = grid * (span / 2) + (extent - 1) / 2
    if padding_mode != "reflection":
        at = at.clip(-4, extent + 3)  # No tap reaches the image from there, and an integer holds it.
    low = xp.rint(at) if mode == "nearest" else xp.floor(at)
    t, one = at - low, xp.ones_like(at)
    if mode == "bicubic":
        first, weights, slopes = -1, cubic_weights(t), cubic_slopes(t)
    else:
        first, weights, slopes = (0, [one], [0 * one]) if mode == "nearest" else (0, [1 - t, t], [-one, one])
    pixels = low.astype(xp.int64)[..., None] + xp.arange(first, first + len(weights))
    if padding_mode == "reflection":
        pixels %= max(2 * span, 1)
        pixels = xp.where(pixels < extent, pixels, span + extent - 1 - pixels)
    inside = pixels.clip(0, extent - 1)
    counts = (inside == pixels) | (padding_mode != "zeros")
    return _Taps(inside, xp.stack(weights, -1) * counts), xp.stack(slopes, -1) * counts * (span / 2)


@rule("roi_align")
def roi_align_rule(
    x: Array, boxes: Array, *, output_size: PerAxis, spatial_scale: float, sampling_ratio: int, aligned: bool
) -> Plan:
    floating(x=x, boxes=boxes)
    _check_image(x)
    has_shape((*boxes.shape[:1], 5), boxes=boxes)
    has_rank(2, boxes=boxes)
    if len(boxes):
        numbers = widen(boxes)
        require(float(abs(numbers).max()) < math.inf, "boxes must be finite")
        for image in (float(numbers[:, 0].min()), float(numbers[:, 0].max())):
            require(0 <= image < len(x), f"boxes name image {image:g}, in a batch of {len(x)}")
    bins = per_axis("output_size", output_size, 2, 1)
    return {"bins": bins, "sampling": (spatial_scale, sampling_ratio, aligned)}


@kernels.op("roi_align")
def roi_align(xp: Namespace, x: Array, boxes: Array, *, bins: Shape, sampling: Any) -> Array:
    places, down, across = _box_taps(xp, x, boxes, bins, sampling)
    return _blended(_gathered(x, places), down, across)


@kernels.grad("roi_align", unordered=True)
def roi_align_grad(
    xp: Namespace, dout: Array, x: Array, boxes: Array, *, bins: Shape, sampling: Any
) -> Gradients:
    return {"x": _scattered(xp, dout, x.shape, *_box_taps(xp, x, boxes, bins, sampling))}


def _box_taps(
    xp: Namespace, x: Array, boxes: Array, bins: Shape, sampling: Any
) -> tuple[Array, Array, Array]:
    rows = _bin_taps(xp, boxes[:, 2], boxes[:, 4], x.shape[2], bins[0], *sampling)
    columns = _bin_taps(xp, boxes[:, 1], boxes[:, 3], x.shape[3], bins[1], *sampling)
    down, across = _Taps(*(one[:, :, None] for one in rows)), _Taps(*(one[:, None] for one in columns))
    return _places(x.shape, boxes[:, 0].astype(xp.int64), down, across), down.weights, across.weights


def _bin_taps(
    xp: Namespace, first: Array, last: Array, extent: int, bins: int, scale: float, ratio: int, aligned: bool
) -> _Taps:
    """As [boxes, bins, taps]. A box with fewer samples than another has taps of no weight."""
    start, length = first[:, None, None] * scale - aligned / 2, (last - first)[:, None, None] * scale
    step = (length if aligned else xp.maximum(length, 1)) / bins
    counts = xp.full_like(step, ratio) if ratio > 0 else xp.ceil(step)
    samples = xp.arange(max(int(counts.max()), 1) if counts.size else 1, dtype=step.dtype)
    share = 1 / xp.maximum(counts, 1)
    at = start + step * (xp.arange(bins, dtype=step.dtype)[:, None] + (samples + 0.5) * share)
    share = share * ((samples < counts) & (at >= -1) & (at <= extent))
    at = at.clip(0, extent - 1)
    low, t = at.astype(xp.int64), at - xp.floor(at)
    pixels = xp.concatenate([low, xp.minimum(low + 1, extent - 1)], 2)
    return _Taps(pixels, xp.concatenate([(1 - t) * share, t * share], 2))


@rule("nms")
def nms_rule(boxes: Array, scores: Array, *, iou_threshold: float) -> None:
    floating(boxes=boxes, scores=scores)
    has_rank(1, scores=scores)
    has_shape((len(scores), 4), boxes=boxes)


@kernels.op("nms")
def nms(xp: Namespace, boxes: Array, scores: Array, *, iou_threshold: float) -> Array:
    order = xp.argsort(-scores, kind="stable")
    left, top, right, bottom = (boxes[order, side] for side in range(4))
    shared, areas = (
        _shared_length(xp, left, right) * _shared_length(xp, top, bottom),
        (right - left) * (bottom - top),
    )
    ranks = xp.arange(len(order))
    suppresses = (shared / (areas[:, None] + areas - shared) > iou_threshold) & (ranks[:, None] < ranks)
    # Each round settles at least one more box from the top, and most often nearly all.
    kept = xp.ones(len(order), bool)
    while ((spared := ~(suppresses & kept[:, None]).any(0)) != kept).any():
        kept = spared
    return order[kept]


def _shared_length(xp: Namespace, first: Array, last: Array) -> Array:
    return xp.maximum(xp.minimum(last[:, None], last) - xp.maximum(first[:, None], first), 0)
