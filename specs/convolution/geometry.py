import numpy as np

Pair = int | tuple[int, ...]


def pair(value: Pair) -> np.ndarray:
    """An attr's value for the height and for the width."""
    return np.full(2, value)
