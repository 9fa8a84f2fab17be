"""Pooling is separable: each reference pools one axis after another."""

import math
from typing import Any, NamedTuple

import numpy as np

from optest.specs.convolution.geometry import PerAxis, margins, per_axis


class _Axis(NamedTuple):
    extent: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int
    ceil_mode: bool

    def taps(self) -> np.ndarray:
        """[kernel, windows] positions. ceil_mode adds a partial window, unless it starts past the image."""
        last_whole = self.extent + self.after - self.dilation * (self.kernel - 1) - 1
        stop = min(last_whole + self.stride, self.extent) if self.ceil_mode else last_whole + 1
        return np.arange(-self.before, stop, self.stride) + self.dilation * np.arange(self.kernel)[:, None]

    def is_pixel(self) -> np.ndarray:
        return (self.taps() >= 0) & (self.taps() < self.extent)


def _axes(
    x: np.ndarray,
    *,
    kernel_size: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    ceil_mode: bool,
    dilation: PerAxis = 1,
    padding_end: PerAxis | None = None,
    auto_pad: str | None = None,
) -> list[_Axis]:
    kernel, strides, dilations = (per_axis(one, x) for one in (kernel_size, stride or kernel_size, dilation))
    ends = margins(x, dilations * (kernel - 1), strides, padding, padding_end, auto_pad)
    return list(map(_Axis, x.shape[2:], kernel, strides, dilations, *ends, per_axis(ceil_mode, x)))


def _pooled(x: np.ndarray, axes: list[_Axis], combine: np.ufunc, identity: float) -> np.ndarray:
    for position, axis in enumerate(axes, 2):
        windows = x.take(axis.taps(), position, mode="clip")
        np.moveaxis(windows, (position, position + 1), (0, 1))[~axis.is_pixel()] = identity
        x = combine.reduce(windows, position)
    return x


def max_pool(x: np.ndarray, **window: Any) -> np.ndarray:
    return _pooled(x, _axes(x, **window), np.maximum, -np.inf)


def avg_pool(
    x: np.ndarray, *, count_include_pad: bool, divisor_override: int | None = None, **window: Any
) -> np.ndarray:
    def counts(axis: _Axis) -> np.ndarray:
        return (axis.taps() < axis.extent + axis.after if count_include_pad else axis.is_pixel()).sum(0)

    axes = _axes(x, **window)
    return _pooled(x, axes, np.add, 0) / (divisor_override or math.prod(np.ix_(*map(counts, axes))))


def window_size(x: np.ndarray, *, kernel_size: PerAxis) -> int:
    return per_axis(kernel_size, x).prod()


def _maxima(x: np.ndarray, out: np.ndarray, window: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The flat place of each tap of each window, and whether it holds the maximum. Taps are axes 2 and 3."""
    down, across = _axes(x, **window)
    places = down.taps()[:, None, :, None] * across.extent + across.taps()[:, None]
    values = x.reshape(*x.shape[:2], down.extent * across.extent).take(places, 2, mode="clip")
    is_pixel = down.is_pixel()[:, None, :, None] & across.is_pixel()[:, None]
    return places, is_pixel & ((values == out[:, :, None, None]) | np.isnan(values))


def max_pool2d_with_indices(x: np.ndarray, **window: Any) -> tuple[np.ndarray, np.ndarray]:
    """Indices are masked at ties, where the properties judge them."""
    out = max_pool(x, **window)
    places, wins = _maxima(x, out, window)
    return out, np.ma.array((places * wins).sum((2, 3)), mask=wins.sum((2, 3)) != 1)


def indices_name_maxima(outputs: Any, x: np.ndarray, **window: Any) -> None:
    places, wins = _maxima(x, max_pool(x, **window), window)
    is_named = places == outputs[1][:, :, None, None]
    assert (wins & is_named).any((2, 3)).all(), "an index is not that of a maximum of its window"
