import numpy as np


def cumsum(x: np.ndarray, *, axis: int) -> np.ndarray:
    return x.cumsum(axis, np.float64 if x.dtype.kind == "f" else np.int64)


def cumprod(x: np.ndarray, *, axis: int) -> np.ndarray:
    return x.cumprod(axis, np.float64 if x.dtype.kind == "f" else np.int64)


def logcumsumexp(x: np.ndarray, *, axis: int) -> np.ndarray:
    return np.logaddexp.accumulate(x, axis)
