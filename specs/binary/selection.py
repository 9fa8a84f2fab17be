import numpy as np


def where(condition: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(condition, x, y)


def clip(x: np.ndarray, *, min: float | None, max: float | None) -> np.ndarray:
    out = np.clip(x, min, max)
    return np.ma.masked_array(out, True) if min is not None and max is not None and min > max else out
