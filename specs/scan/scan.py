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
    out = np.moveaxis(x, axis, 0)
    for reach in (2**level for level in range(max(len(out) - 1, 0).bit_length())):
        out = np.concatenate([out[:reach], of_complex(out[reach:], out[:-reach])])
    return unless_turned(np.moveaxis(out, 0, axis), np.logical_or.accumulate(is_turned(x), axis))
