import numpy as np


def gather(x: np.ndarray, index: np.ndarray, *, axis: int) -> np.ndarray:
    return np.take_along_axis(x, index, axis)


def index_select(x: np.ndarray, index: np.ndarray, *, axis: int) -> np.ndarray:
    return x[(slice(None),) * (axis % x.ndim) + (index,)]
