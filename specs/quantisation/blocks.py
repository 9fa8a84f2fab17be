"""Blocks that show the faults of microscaling kernels, and that no class of values has."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.random import Generator

from optest.specs.quantisation.microscaling import top_exponent
from optest.specs.unary.formats import turning_points

Inputs = dict[str, np.ndarray]


def telling_maxima(rng: Generator, inputs: Inputs, attrs: Any, *, case_dtype: np.dtype) -> Inputs:
    """Each block has a size of its own, from all of the dtype's range, and a few are zero.

    Its maximum stands alone, often at an edge. It is on or beside a power of two, where a logarithm rounds
    across, or so far above one that it saturates.
    """
    size, info = attrs["block_size"], ml_dtypes.finfo(case_dtype)
    *lead, length = np.moveaxis(inputs["x"], attrs["axis"], -1).shape
    shape, step = (*lead, -(-length // size), 1), float(info.eps)
    lowest = info.minexp - (info.nmant if case_dtype == np.float16 else 0)
    ends = rng.choice([lowest, lowest + 1, lowest + 7, info.maxexp - 1], shape)
    exponents = np.where(rng.random(shape) < 0.2, ends, rng.integers(lowest, info.maxexp, shape))
    peaks = rng.choice([0, 1, 1 + step, 1.5, 1.75, 1.875, 2 - step, 2 - step], shape)
    blocks = rng.uniform(0, 0.5, (*shape[:-1], size)) ** rng.integers(1, 4, shape) * (peaks > 0)
    lengths = np.minimum(length - size * np.arange(shape[-2]), size)[:, None]
    places = np.clip(rng.uniform(-0.5, 1.5, shape) * lengths, 0, lengths - 1).astype(int)
    np.put_along_axis(blocks, places, peaks, -1)
    blocks = np.ldexp(blocks, exponents) * rng.choice([-1, 1], blocks.shape)
    return {"x": np.moveaxis(blocks.reshape(*lead, -1)[..., :length], -1, attrs["axis"])}


def at_every_turn(rng: Generator, inputs: Inputs, attrs: Any, *, case_dtype: np.dtype) -> Inputs:
    """Each value and midpoint of the format. A block's first element fixes its scale, at 1 or 1/2."""
    shape, top = inputs["x"].shape, 2.0 ** top_exponent(attrs["dtype"])
    turns = turning_points(attrs["dtype"], case_dtype)
    x = np.resize(rng.permuted(turns[np.abs(turns.astype(case_dtype).astype(float)) < 2 * top]), shape)
    x[:, :: attrs["block_size"]] = top
    return {"x": x / rng.integers(1, 3, (len(x), 1))}


def some_spoilt(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    """One NaN or infinity in each row: at either edge of a block, inside it, or at the row's end."""
    x, size = inputs["x"], attrs["block_size"]
    row, places = np.arange(len(x)), np.array([0, size - 1, size, size + 5, -1]) % x.shape[1]
    x[row, places[row % 5]] = np.array([np.nan, np.inf, -np.inf, -np.nan])[row % 4]
    return {"x": x}


def every_scale(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    """Each code, over blocks that hold a zero, and numbers that bring the extreme scales back into range."""
    x = inputs["x"]
    for place, value in enumerate([0, 0.5, -6]):
        x[:, place :: attrs["block_size"]] = value
    return {"x": x, "scale": np.resize(rng.permutation(256), inputs["scale"].shape)}
