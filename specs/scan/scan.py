import numpy as np


def cumsum(x: np.ndarray, *, axis: int) -> np.ndarray:
    return x.cumsum(axis, np.float64 if x.dtype.kind == "f" else np.int64)


def cumprod(x: np.ndarray, *, axis: int) -> np.ndarray:
    return x.cumprod(axis, np.float64 if x.dtype.kind == "f" else np.int64)


def logcumsumexp(x: np.ndarray, *, axis: int) -> np.ndarray:
    return np.logaddexp.accumulate(x, axis)


def logcumsumexp_grad_floor(x: np.ndarray, *, axis: int) -> np.ndarray:
    """Each later output adds exp(x - out) to the gradient, and that inherits the rounding of out."""
    out = logcumsumexp(x, axis=axis)
    later = logcumsumexp(np.flip(np.log1p(np.abs(out)) - out, axis), axis=axis)
    return np.exp(x + np.flip(later, axis))
