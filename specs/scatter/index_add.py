from typing import Any

import numpy as np


def index_add(x: np.ndarray, index: np.ndarray, source: np.ndarray, *, axis: int, alpha: float) -> np.ndarray:
    slices: Any = (*[slice(None)] * (axis % x.ndim), index)
    np.add.at(x, slices, alpha * source)
    return x


def most_terms(x: np.ndarray, index: np.ndarray, source: np.ndarray) -> int:
    return 1 + np.bincount(index).max(initial=0)


def untouched(x: np.ndarray, index: np.ndarray, source: np.ndarray, *, axis: int) -> Any:
    is_unnamed = np.bincount(index, minlength=x.shape[axis]) == 0
    return is_unnamed.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim))
