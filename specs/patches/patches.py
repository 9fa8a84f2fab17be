"""Each tap of the window is a strided slice of the padded image."""

import numpy as np

from optest.specs.convolution.convolution import between, pixels_of, zero_padded
from optest.specs.convolution.geometry import PerAxis, per_axis


def _taps(padded: np.ndarray, kernel_size: PerAxis, dilation: PerAxis, stride: PerAxis) -> list[tuple]:
    kernel, dilations, strides = (per_axis(value, padded) for value in (kernel_size, dilation, stride))
    counts = (padded.shape[2:] - dilations * (kernel - 1) - 1) // strides + 1
    return [pixels_of(tap, counts, strides, dilations) for tap in np.ndindex(*kernel)]


def unfold(
    x: np.ndarray, *, kernel_size: PerAxis, dilation: PerAxis, padding: PerAxis, stride: PerAxis
) -> np.ndarray:
    padded = zero_padded(x, per_axis(padding, x), per_axis(padding, x))
    patches = np.stack([padded[tap] for tap in _taps(padded, kernel_size, dilation, stride)], 2)
    batch, channels, taps, rows, columns = patches.shape
    return patches.reshape(batch, channels * taps, rows * columns)


def fold(
    x: np.ndarray,
    *,
    output_size: PerAxis,
    kernel_size: PerAxis,
    dilation: PerAxis,
    padding: PerAxis,
    stride: PerAxis,
) -> np.ndarray:
    area, margin = np.full(2, kernel_size).prod(), np.full(2, padding)
    padded = np.zeros((len(x), x.shape[1] // area, *(2 * margin + output_size)), x.dtype)
    for number, tap in enumerate(_taps(padded, kernel_size, dilation, stride)):
        padded[tap] += x[:, number::area].reshape(padded[tap].shape)
    return padded[between(margin, margin + output_size)]
