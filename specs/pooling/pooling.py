"""Pooling is separable: each reference pools the height and then the width."""

from typing import NamedTuple

import numpy as np

from optest.specs.convolution.geometry import Pair, pair


class _Axis(NamedTuple):
    extent: int
    kernel: int
    stride: int
    padding: int
    dilation: int
    ceil_mode: bool

    def taps(self) -> np.ndarray:
        """[kernel, windows] positions. ceil_mode adds a partial window, unless it starts past the image."""
        last_whole = self.extent + self.padding - self.dilation * (self.kernel - 1) - 1
        stop = min(last_whole + self.stride, self.extent) if self.ceil_mode else last_whole + 1
        return np.arange(-self.padding, stop, self.stride) + self.dilation * np.arange(self.kernel)[:, None]


def _axes(
    x: np.ndarray, kernel_size: Pair, stride: Pair | None, padding: Pair, dilation: Pair, ceil_mode: bool
) -> list[_Axis]:
    attrs = map(pair, (kernel_size, stride or kernel_size, padding, dilation))
    return list(map(_Axis, x.shape[2:], *attrs, (ceil_mode, ceil_mode)))


def _pooled(x: np.ndarray, axes: list[_Axis], combine: np.ufunc, identity: float) -> np.ndarray:
    for position, axis in enumerate(axes, 2):
        taps = axis.taps()
        windows = x.take(taps, position, mode="clip")
        np.moveaxis(windows, (position, position + 1), (0, 1))[(taps < 0) | (taps >= axis.extent)] = identity
        x = combine.reduce(windows, position)
    return x


def max_pool2d(
    x: np.ndarray, *, kernel_size: Pair, stride: Pair | None, padding: Pair, dilation: Pair, ceil_mode: bool
) -> np.ndarray:
    return _pooled(x, _axes(x, kernel_size, stride, padding, dilation, ceil_mode), np.maximum, -np.inf)


def avg_pool2d(
    x: np.ndarray,
    *,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> np.ndarray:
    def counts(axis: _Axis) -> np.ndarray:
        taps, margin = axis.taps(), axis.padding if count_include_pad else 0
        return ((-margin <= taps) & (taps < axis.extent + margin)).sum(0)

    axes = _axes(x, kernel_size, stride, padding, 1, ceil_mode)
    return _pooled(x, axes, np.add, 0) / (divisor_override or np.outer(*map(counts, axes)))


def window_size(x: np.ndarray, *, kernel_size: Pair) -> int:
    return pair(kernel_size).prod()
