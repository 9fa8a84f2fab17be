"""Data for dtypes so small that every value can be sent."""

import math

import numpy as np
from numpy.random import Generator

from optest._base.dtypes import bits_of, widen
from optest._cases.outlines import Shape

EVERY_VALUE = ("wide", "extreme")  # The classes that hold each finite one, if the tensor has room.


def every_value(rng: Generator, shape: Shape, dtype: np.dtype, only_finite: bool) -> np.ndarray:
    """In a random order, widened. None comes twice before all have come once."""
    values = widen(np.arange(2 ** bits_of(dtype), dtype=np.uint8).view(dtype))
    values = values[np.isfinite(values)] if only_finite else values
    return rng.permuted(np.resize(rng.permuted(values), math.prod(shape))).reshape(shape)
