import numpy as np

from optest import AnyOf

Axis = int | tuple[int, ...] | None


def count(x: np.ndarray, axis: Axis) -> int:
    """How many elements are reduced into one."""
    return x.size if axis is None else int(np.take(x.shape, np.array(axis, int)).prod())


def accumulator(x: np.ndarray) -> np.dtype:
    return x.dtype if x.dtype.kind in "fc" else np.dtype(np.int64)


def total(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    return x.sum(axis, accumulator(x), keepdims=keepdims)


def mean(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    return x.sum(axis, keepdims=keepdims) / count(x, axis)


def var(x: np.ndarray, *, axis: Axis, keepdims: bool, correction: float) -> np.ndarray | AnyOf:
    gaps = x - mean(x, axis=axis, keepdims=True)
    each = np.square(gaps.real) + np.square(gaps.imag) if x.dtype.kind == "c" else np.square(gaps)
    squares = each.sum(axis, keepdims=keepdims)
    freedom = count(x, axis) - correction
    return squares / freedom if freedom > 0 else AnyOf(squares * np.nan, squares / 0)


def std(x: np.ndarray, *, axis: Axis, keepdims: bool, correction: float) -> np.ndarray | AnyOf:
    variance = var(x, axis=axis, keepdims=keepdims, correction=correction)
    return variance if isinstance(variance, AnyOf) else np.sqrt(variance)  # NaN and inf are their own roots.


def greatest(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    return x.max(axis, keepdims=keepdims)


def least(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    return x.min(axis, keepdims=keepdims)


def logsumexp(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    top = x.real.max(axis, keepdims=True, initial=-np.inf)
    shift = np.where(np.isfinite(top), top, 0)
    out = shift + np.log(np.exp(x - shift).sum(axis, keepdims=True))
    return out if keepdims else out.squeeze(axis)
