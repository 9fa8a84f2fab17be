import numpy as np


def where(condition: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(condition, x, y)


def clip(x: np.ndarray, *, min: float | None, max: float | None) -> np.ndarray:
    out = np.clip(x, min, max)
    if min is None or max is None or min < max:
        return out
    return np.ma.masked_array(out, True if min > max else x == min)
