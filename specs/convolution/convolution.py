"""A convolution is a sum over the kernel's taps, each a matrix product on a strided slice of the image."""

import math
from typing import Any

import numpy as np

from optest.specs.convolution.geometry import PerAxis, margins, per_axis


def pixels_of(tap: tuple[int, ...], counts: Any, strides: np.ndarray, dilations: np.ndarray) -> Any:
    """Those that one tap meets, in a padded image that has `counts` windows."""
    starts = dilations * tap
    return (..., *map(slice, starts, starts + strides * counts, strides))


def between(starts: np.ndarray, stops: np.ndarray) -> Any:
    """An index to the last axes."""
    return (..., *map(slice, starts, stops))


def zero_padded(x: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    padded = np.zeros((*x.shape[:2], *(before + x.shape[2:] + after)), x.dtype)
    padded[between(before, before + x.shape[2:])] = x
    return padded


def _grouped(weight: np.ndarray, groups: int) -> np.ndarray:
    return weight.reshape(groups, len(weight) // groups, *weight.shape[1:])


def _mixed(matrices: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """[groups, O, C] matrices on [N, groups * C, ...] pixels."""
    (groups, outputs, channels), (batch, _, *extents) = matrices.shape, pixels.shape
    mixed = np.ascontiguousarray(matrices) @ pixels.reshape(batch, groups, channels, math.prod(extents))
    return mixed.reshape(batch, groups * outputs, *extents)


def _with_bias(out: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    return out if bias is None else out + bias.reshape(len(bias), *[1] * (out.ndim - 2))


def conv(
    x: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray | None,
    *,
    stride: PerAxis,
    padding: PerAxis | str,
    dilation: PerAxis,
    groups: int,
    padding_end: PerAxis | None,
    auto_pad: str | None,
) -> np.ndarray:
    strides, dilations = per_axis(stride, x), per_axis(dilation, x)
    reach = dilations * weight.shape[2:] - dilations
    padded = zero_padded(x, *margins(x, reach, strides, padding, padding_end, auto_pad))
    counts = (padded.shape[2:] - reach - 1) // strides + 1
    out, matrices = np.zeros((len(x), len(weight), *counts), x.dtype), _grouped(weight, groups)
    for tap in np.ndindex(weight.shape[2:]):
        out += _mixed(matrices[..., *tap], padded[pixels_of(tap, counts, strides, dilations)])
    return _with_bias(out, bias)


def conv_transpose(
    x: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray | None,
    *,
    stride: PerAxis,
    padding: PerAxis,
    output_padding: PerAxis,
    dilation: PerAxis,
    groups: int,
) -> np.ndarray:
    strides, dilations, crop = (per_axis(value, x) for value in (stride, dilation, padding))
    reach = dilations * weight.shape[2:] - dilations
    extents = strides * x.shape[2:] - strides + reach + 1 + output_padding
    padded = np.zeros((len(x), groups * weight.shape[1], *extents), x.dtype)
    matrices = _grouped(weight, groups).swapaxes(1, 2)
    for tap in np.ndindex(weight.shape[2:]):
        padded[pixels_of(tap, x.shape[2:], strides, dilations)] += _mixed(matrices[..., *tap], x)
    return _with_bias(padded[between(crop, extents - crop)], bias)
