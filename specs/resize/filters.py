"""The weight of a pixel at some distance from the point that is sampled."""

import numpy as np


def triangle(distance: np.ndarray) -> np.ndarray:
    return np.maximum(1 - distance, 0)


def cubic(distance: np.ndarray, a: float = -0.75) -> np.ndarray:
    """Keys' kernel, whose slope at distance 1 is `a`."""
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    far = ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))
