"""Coordinates are worked out in float64, a point at a time. One loop reads the pixels and adds to them."""

import math
from typing import Any

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.layout import dense, folded

kernels = Family()

_TAPS = {"nearest": 1, "bilinear": 2, "bicubic": 4}
_OUTSIDE = -1  # For a pixel that is a zero of the padding.
_A = -0.75


@kernels.op("grid_sample")
def grid_sample(x: Array, grid: Array, *, sampling: Any) -> Array:
    (rows, down, _), (columns, across, _) = _grid_axes(x, grid, *sampling)
    return _sampled(x, grid, rows, down, columns, across)


@kernels.grad("grid_sample")
def grid_sample_grad(dout: Array, x: Array, grid: Array, *, sampling: Any) -> Gradients:
    (rows, down, down_slopes), (columns, across, across_slopes) = _grid_axes(x, grid, *sampling)
    dx, dgrid = np.zeros_like(x), np.zeros_like(grid)
    _exchange(dx, rows, down, columns, across, True, folded(dout, 1, 2))
    for coordinate, (by_row, by_column) in enumerate([(down, across_slopes), (down_slopes, across)]):
        slopes = _sampled(x, grid, rows, by_row, columns, by_column)
        _add_over_channels(folded(dout, 1, 2), folded(slopes, 1, 2), coordinate, folded(dgrid, 1, 3))
    return {"x": dx, "grid": dgrid}


def _sampled(x: Array, grid: Array, *taps: Array) -> Array:
    out = np.empty((*x.shape[:2], *grid.shape[1:3]), x.dtype)
    _exchange(x, *taps, False, folded(out, 1, 2))
    return out


def _grid_axes(x: Array, grid: Array, mode: str, padding_mode: str, align_corners: bool) -> list[Any]:
    """Pixels, weights and the weights' slopes, each as [images, points, taps]: down and then across."""
    shape, axes = (*folded(grid, 1, 3).shape[:2], _TAPS[mode]), []
    options = padding_mode == "zeros", padding_mode == "reflection", align_corners
    for coordinate, extent in ((1, x.shape[2]), (0, x.shape[3])):
        tables = np.empty(shape, np.int64), np.empty(shape), np.empty(shape)
        points = dense(grid[..., coordinate], np.float64).ravel()
        _fill_taps(points, extent, *options, *(folded(table, 2) for table in tables))
        axes.append(tables)
    return axes


@helper
def _weight_and_slope(taps: int, tap: int, t: float) -> tuple[float, float]:
    if taps < 4:
        return (1.0, 0.0) if taps == 1 else (t, 1.0) if tap else (1 - t, -1.0)
    d, sign = (t + 1 - tap, 1) if tap < 2 else (tap - 1 - t, -1)
    if tap in (0, 3):
        return _A * (d - 1) * (d - 2) * (d - 2), sign * _A * (d - 2) * (3 * d - 4)
    return (d - 1) * ((_A + 2) * d * d - d - 1), sign * d * (3 * (_A + 2) * d - 2 * (_A + 3))


@compiled
def _fill_taps(
    grid: Array,
    extent: int,
    zeros: bool,
    reflect: bool,
    corners: bool,
    pixels: Array,
    weights: Array,
    slopes: Array,
) -> None:
    taps, last = pixels.shape[1], extent - 1
    half = (last if corners else extent) / 2
    for point in range(grid.size):
        at = (grid[point] + 1) * half - (0 if corners else 0.5)
        low = np.rint(at) if taps == 1 else np.floor(at)
        for tap in range(taps):
            pixel = low + tap - taps // 4
            if reflect:
                pixel %= max(4 * half, 1.0)
                pixel = min(pixel, 2 * half + last - pixel)
            beyond = _OUTSIDE if zeros else last if pixel > 0 else 0
            pixels[point, tap] = int(pixel) if 0 <= pixel <= last else beyond
            weight, slope = _weight_and_slope(taps, tap, at - low)
            weights[point, tap], slopes[point, tap] = weight, slope * half
        if taps == 2 and pixels[point, 0] == pixels[point, 1]:  # Past the border they would not quite cancel.
            slopes[point, 0] = slopes[point, 1] = 0


@compiled
def _exchange(
    x: Array, rows: Array, down: Array, columns: Array, across: Array, spreading: bool, samples: Array
) -> None:
    """Blend pixels into the samples, or add the samples onto the pixels."""
    for image in range(x.shape[0]):
        for channel in range(x.shape[1]):
            for point in range(rows.shape[1]):
                total = 0.0
                for i in range(rows.shape[2]):
                    for j in range(rows.shape[2]):
                        row, column = rows[image, point, i], columns[image, point, j]
                        if _OUTSIDE in (row, column):
                            continue
                        weight = down[image, point, i] * across[image, point, j]
                        if spreading:
                            x[image, channel, row, column] += weight * samples[image, channel, point]
                        else:
                            total += weight * x[image, channel, row, column]
                if not spreading:
                    samples[image, channel, point] = total


@compiled
def _add_over_channels(dout: Array, slopes: Array, coordinate: int, dgrid: Array) -> None:
    for image in range(dout.shape[0]):
        for channel in range(dout.shape[1]):
            for point in range(dout.shape[2]):
                dgrid[image, point, coordinate] += dout[image, channel, point] * slopes[image, channel, point]


@kernels.op("roi_align")
def roi_align(x: Array, boxes: Array, *, bins: Shape, sampling: Any) -> Array:
    out = np.zeros((len(boxes), x.shape[1], *bins), x.dtype)
    _pool_boxes(x, dense(boxes, np.float64), *sampling, False, out)
    return out


@kernels.grad("roi_align")
def roi_align_grad(dout: Array, x: Array, boxes: Array, *, sampling: Any) -> Gradients:
    dx = np.zeros_like(x)
    _pool_boxes(dx, dense(boxes, np.float64), *sampling, True, dout)
    return {"x": dx}


@helper
def _samples(first: float, last: float, bins: int, ratio: int, aligned: bool) -> tuple[float, float, int]:
    """Along one side of a box: the first sample, the step to the next, and how many a bin has."""
    length = last - first if aligned else max(last - first, 1.0)
    count = ratio if ratio > 0 else max(math.ceil(length / bins), 0)
    step = length / (bins * count)
    return first + step / 2 - (0.5 if aligned else 0.0), step, count


@helper
def _neighbours(at: float, extent: int) -> tuple[int, int, float]:
    """The pixels on either side, and the share of the second."""
    at = min(max(at, 0.0), extent - 1.0)
    return int(at), min(int(at) + 1, extent - 1), at - int(at)


@compiled
def _pool_boxes(
    x: Array, boxes: Array, scale: float, ratio: int, aligned: bool, spreading: bool, bins: Array
) -> None:
    """Add each sample to its bin, or the bin onto the sample's four pixels."""
    height, width = x.shape[2:]
    for k in range(boxes.shape[0]):
        image = x[int(boxes[k, 0])]
        top, down, rows = _samples(boxes[k, 2] * scale, boxes[k, 4] * scale, bins.shape[2], ratio, aligned)
        left, across, columns = _samples(
            boxes[k, 1] * scale, boxes[k, 3] * scale, bins.shape[3], ratio, aligned
        )
        for i in range(bins.shape[2] * rows):
            for j in range(bins.shape[3] * columns):
                v, u = top + i * down, left + j * across
                if not (-1 <= v <= height and -1 <= u <= width):
                    continue
                (above, below, s), (before, after, t) = _neighbours(v, height), _neighbours(u, width)
                own = bins[k, :, i // rows, j // columns]
                for corner in range(4):
                    pixel = image[:, below if corner & 2 else above, after if corner & 1 else before]
                    weight = (s if corner & 2 else 1 - s) * (t if corner & 1 else 1 - t) / (rows * columns)
                    source, target = (own, pixel) if spreading else (pixel, own)
                    for channel in range(own.size):
                        target[channel] += weight * source[channel]


@kernels.op("nms")
def nms(boxes: Array, scores: Array, *, iou_threshold: float) -> Array:
    order = np.argsort(-scores, kind="stable")
    return order[: _keep_in_front(boxes, iou_threshold, order)].copy()


@compiled
def _keep_in_front(boxes: Array, threshold: float, order: Array) -> int:
    """Move the boxes that are kept to the front of `order`, and count them."""
    count = 0
    for rank in range(order.size):
        a = boxes[order[rank]]
        for kept in range(count):
            b = boxes[order[kept]]
            shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
            if shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared) > threshold:
                break
        else:
            order[count] = order[rank]
            count += 1
    return count
