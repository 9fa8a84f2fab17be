from typing import Any

import numpy as np

Inputs = dict[str, np.ndarray]


def shift_left(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _where_defined(np.left_shift(x, y), y)


def shift_right(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _where_defined(np.right_shift(x, y), y)


def within_the_width(rng: np.random.Generator, inputs: Inputs, attrs: Any) -> Inputs:
    y = inputs["y"]
    return {"y": y % (8 * y.itemsize)}


def past_the_width(rng: np.random.Generator, inputs: Inputs, attrs: Any) -> Inputs:
    """Each is a small count to a kernel that keeps only its lowest bits."""
    y = inputs["y"]
    powers = [2**bits for bits in (3, 5, 6, 8, 32) if 8 * y.itemsize <= 2**bits < np.iinfo(y.dtype).max]
    return {"y": rng.choice(powers, y.shape) + rng.integers(0, 3, y.shape)}


def _where_defined(out: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.ma.masked_array(out, np.broadcast_to(y < 0, np.shape(out)))
