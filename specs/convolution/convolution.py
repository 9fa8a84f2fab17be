"""A convolution is a sum over the kernel's taps, each a matrix product on a strided slice of the image."""

from typing import Any

import numpy as np

from optest.specs.convolution.geometry import Pair, pair


def _tap(position: tuple[int, ...], counts: Any, stride: Pair, dilation: Pair) -> Any:
    """The pixels that one tap meets, in a padded image that has `counts` windows."""
    starts = pair(dilation) * position
    return (..., *map(slice, starts, starts + pair(stride) * counts, pair(stride)))


def _grouped(array: np.ndarray, axis: int, groups: int) -> np.ndarray:
    shape = array.shape
    return array.reshape(*shape[:axis], groups, shape[axis] // groups, *shape[axis + 1 :])


def _mixed(matrices: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """[groups, O, C] matrices on [N, groups * C, H, W] pixels."""
    (groups, outputs, channels), (batch, _, height, width) = matrices.shape, pixels.shape
    mixed = np.ascontiguousarray(matrices) @ pixels.reshape(batch, groups, channels, height * width)
    return mixed.reshape(batch, groups * outputs, height, width)


def _with_bias(out: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    return out if bias is None else out + bias[:, None, None]


def conv2d(
    x: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray | None,
    *,
    stride: Pair,
    padding: Pair | str,
    dilation: Pair,
    groups: int,
) -> np.ndarray:
    reach = pair(dilation) * (pair(weight.shape[2:]) - 1)
    added = reach if isinstance(padding, str) else 2 * pair(padding)
    padded = np.zeros((*x.shape[:2], *(added + x.shape[2:])), x.dtype)
    rows, columns = map(slice, added // 2, added // 2 + x.shape[2:])
    padded[..., rows, columns] = x
    counts = (padded.shape[2:] - reach - 1) // pair(stride) + 1
    out, matrices = np.zeros((len(x), len(weight), *counts), x.dtype), _grouped(weight, 0, groups)
    for tap in np.ndindex(weight.shape[2:]):
        out += _mixed(matrices[..., *tap], padded[_tap(tap, counts, stride, dilation)])
    return _with_bias(out, bias)


def conv_transpose2d(
    x: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray | None,
    *,
    stride: Pair,
    padding: Pair,
    output_padding: Pair,
    dilation: Pair,
    groups: int,
) -> np.ndarray:
    reach = pair(dilation) * (pair(weight.shape[2:]) - 1)
    extents = pair(stride) * (pair(x.shape[2:]) - 1) + reach + 1 + pair(output_padding)
    padded = np.zeros((len(x), groups * weight.shape[1], *extents), x.dtype)
    matrices = _grouped(weight, 0, groups).swapaxes(1, 2)
    for tap in np.ndindex(weight.shape[2:]):
        padded[_tap(tap, x.shape[2:], stride, dilation)] += _mixed(matrices[..., *tap], x)
    rows, columns = map(slice, pair(padding), extents - pair(padding))
    return _with_bias(padded[..., rows, columns], bias)
