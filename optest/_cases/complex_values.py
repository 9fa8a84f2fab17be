"""Complex data. Most classes draw each part as they would a real number, which covers all four quadrants."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from optest._base.dtypes import float_of
from optest._base.parts import joined
from optest._cases.outlines import Shape

OWN_CLASSES = ("axes", "near_axes")
_TURNS = 8  # Each way along each axis, from each side.


def on_axes(rng: Generator, shape: Shape, gap: Any) -> np.ndarray:
    """`gap` from an axis, in proportion. Branch cuts lie there, and the sign of a zero chooses the side."""
    turns = rng.permuted(np.arange(math.prod(shape)) + rng.integers(_TURNS)).reshape(shape)
    along = np.exp2(rng.uniform(-3, 3, shape)) * np.where(turns & 1, -1, 1)
    across = np.abs(along) * gap * np.where(turns & 2, -1, 1)
    return np.where(turns & 4, joined(across, along), joined(along, across))


def near_axes(rng: Generator, shape: Shape, dtype: np.dtype) -> np.ndarray:
    return on_axes(rng, shape, float_of(dtype).unit ** rng.uniform(0.25, 2, shape))


def extreme(rng: Generator, shape: Shape, dtype: np.dtype) -> np.ndarray:
    """Moduli up to the largest value, and down to where flushing a part would start to show in them."""
    record = float_of(dtype)
    low, high = math.log2(record.smallest_normal / record.unit), math.log2(record.largest) - 0.001
    exponents = np.where(rng.random(shape) < 0.1, high - rng.random(shape), rng.uniform(low, high, shape))
    angles = rng.uniform(-np.pi, np.pi, shape)
    leaning = near_axes(rng, shape, dtype)
    return np.exp2(exponents) * np.where(rng.random(shape) < 0.7, np.exp(1j * angles), np.sign(leaning))
