"""Data for dtypes so small that every value can be sent."""

import math

import numpy as np
from numpy.random import Generator

from optest._base.dtypes import bits_of, widen
from optest._cases.outlines import Shape

EVERY_VALUE = ("wide", "extreme")  # The classes that hold each finite one, if the tensor has room.


def every_value(rng: Generator, shape: Shape, dtype: np.dtype) -> np.ndarray:
    """The finite ones, widened."""
    values = widen(_codes(dtype))
    return _dealt(rng, values[np.isfinite(values)], shape)


def every_code(rng: Generator, shape: Shape, dtype: np.dtype) -> np.ndarray:
    """In the dtype itself, since widening makes one NaN of several."""
    return _dealt(rng, _codes(dtype), shape)


def _codes(dtype: np.dtype) -> np.ndarray:
    return np.arange(2 ** bits_of(dtype), dtype=np.uint8).view(dtype)


def _dealt(rng: Generator, values: np.ndarray, shape: Shape) -> np.ndarray:
    """In a random order. None comes twice before all have come once."""
    return rng.permuted(np.resize(rng.permuted(values), math.prod(shape))).reshape(shape)
