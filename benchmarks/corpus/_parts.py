"""Arithmetic and addressing as C does them, for the kernels to share."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided

LANES = 8


def wide(x):
    """In the accumulator's type: float32 for the half types."""
    x = np.asarray(x)
    return x.astype(np.float32) if x.dtype.name in ("float16", "bfloat16") else x


def stored(values, like):
    return np.array(values, order="C").astype(like.dtype)


def total(x, axis=-1, dtype=None):
    """One running sum, term after term. The axis is kept."""
    if not x.shape[axis]:
        return x.sum(axis, dtype or x.dtype, keepdims=True)
    return np.add.accumulate(x, axis, dtype or x.dtype).take([-1], axis).astype(x.dtype)


def blocks(length, size):
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def matrix(x, inner=1):
    """As [rows, the last `inner` axes together]."""
    split = x.ndim - inner
    return x.reshape(math.prod(x.shape[:split]), math.prod(x.shape[split:]))


def in_tail(x):
    """Which elements a flat vector loop leaves to its scalar tail."""
    return (np.arange(x.size) >= x.size - x.size % LANES).reshape(x.shape)


def flat_memory(x, length):
    """What a pointer to the first element reaches."""
    return as_strided(x, (length,), (x.itemsize,))


def as_if_contiguous(x):
    return flat_memory(x, x.size).reshape(x.shape)


def is_channels_last(x):
    return x.ndim == 4 and not x.flags.c_contiguous and x.transpose(0, 2, 3, 1).flags.c_contiguous


def unbroadcast(gradient, like, dtype=None):
    """Summed back to an input's shape, in `dtype` if that is given."""
    gradient = np.asarray(gradient)
    padded = (1,) * (gradient.ndim - like.ndim) + like.shape
    for axis in [axis for axis, extent in enumerate(padded) if extent != gradient.shape[axis]]:
        gradient = total(gradient, axis, dtype)
    return stored(gradient.reshape(like.shape), like)


def welford(rows, lanes=128):
    """Each row's mean and sum of squared distances: Welford's update in each lane, then merges in pairs."""
    length = rows.shape[1]
    counts = np.zeros(min(lanes, length), rows.dtype)
    means, squares = np.zeros((2, len(rows), len(counts)), rows.dtype)
    for block in blocks(length, lanes):
        values, used = rows[:, block], slice(block.stop - block.start)
        counts[used] += 1
        step = values - means[:, used]
        means[:, used] += step / counts[used]
        squares[:, used] += step * (values - means[:, used])
    if not length:
        return np.full((len(rows), 1), np.nan, rows.dtype), total(rows)
    counts, means, squares = (
        np.pad(a, [(0, 0), (0, lanes - a.shape[1])]) for a in (counts[None], means, squares)
    )
    while counts.size > 1:
        (left, right), (first, second) = np.split(counts, 2, 1), np.split(means, 2, 1)
        counts, step = left + right, second - first
        share = right / np.maximum(counts, 1)
        means = np.where(right > 0, first + step * share, first)
        squares = sum(np.split(squares, 2, 1)) + np.where(right > 0, step * step * left * share, 0)
    return means, squares


def one_pass_moments(rows):
    """The same from the sums of x and of x², which cancel when the mean is large."""
    mean = total(rows) / rows.shape[1]
    return mean, np.maximum(total(rows * rows) - rows.shape[1] * mean * mean, 0)


def pair(value):
    return (value, value) if isinstance(value, int) else tuple(value)


def truncated(values, dtype):
    """Rounded towards zero."""
    nearest = np.array(values, order="C").astype(dtype)
    is_beyond = np.isfinite(nearest) & (np.abs(nearest.astype(float)) > np.abs(values))
    return (nearest.view(f"u{dtype.itemsize}") - is_beyond).view(dtype)
