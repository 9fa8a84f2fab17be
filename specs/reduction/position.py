import numpy as np


def argmax(x: np.ndarray, *, axis: int | None, keepdims: bool) -> np.ndarray:
    """Masked where several places are right, which the properties then judge."""
    places = np.count_nonzero(_is_greatest(x, axis), axis, keepdims=keepdims)
    return np.ma.masked_array(np.argmax(x, axis, keepdims=keepdims), places > 1)


def argmin(x: np.ndarray, *, axis: int | None, keepdims: bool) -> np.ndarray:
    return argmax(reversed_order(x), axis=axis, keepdims=keepdims)


def points_at_greatest(out: np.ndarray, x: np.ndarray, *, axis: int | None) -> None:
    is_right = _is_greatest(x, axis)
    rows = is_right.reshape(-1) if axis is None else np.moveaxis(is_right, axis, -1)
    index = out.reshape(*rows.shape[:-1], 1)
    assert ((index >= 0) & (index < rows.shape[-1])).all(), "an index is out of range"
    assert np.take_along_axis(rows, index, -1).all(), "an index points at none of the extreme elements"


def points_at_least(out: np.ndarray, x: np.ndarray, *, axis: int | None) -> None:
    points_at_greatest(out, reversed_order(x), axis=axis)


def reversed_order(x: np.ndarray) -> np.ndarray:
    """Values in the opposite order. Unlike -x, ~x does not wrap."""
    return np.asarray(-x if x.dtype.kind == "f" else ~x)


def _is_greatest(x: np.ndarray, axis: int | None) -> np.ndarray:
    return np.isnan(x) | (x == np.fmax.reduce(x, axis, keepdims=True))
