import numpy as np

from optest.specs.binary.logaddexp import is_turned, of_complex, unless_turned
from optest.specs.reduction.reduction import accumulator


def cumsum(x: np.ndarray, *, axis: int) -> np.ndarray:
    return x.cumsum(axis, accumulator(x))


def cumprod(x: np.ndarray, *, axis: int) -> np.ndarray:
    return x.cumprod(axis, accumulator(x))


def logcumsumexp(x: np.ndarray, *, axis: int) -> np.ndarray:
    if x.dtype.kind != "c":
        return np.logaddexp.accumulate(x, axis)
    out = _scanned(np.moveaxis(x, axis, 0))
    return unless_turned(np.moveaxis(out, 0, axis), np.logical_or.accumulate(is_turned(x), axis))


def _scanned(x: np.ndarray) -> np.ndarray:
    """By pairs, since NumPy's logaddexp takes no complex numbers."""
    out = x.copy()
    out[:1] = of_complex(x[:1])  # Kernels take even one term through exp and log.
    if len(x) > 1:
        out[1::2] = _scanned(of_complex(x[:-1:2], x[1::2]))
        out[2::2] = of_complex(out[1:-1:2], x[2::2])
    return out
