from typing import Any

import numpy as np

from optest import AnyOf
from optest.specs.reduction.position import reversed_order


def sort(x: np.ndarray, *, axis: int, descending: bool) -> tuple[AnyOf, np.ndarray]:
    return topk(x, k=x.shape[axis], axis=axis, largest=descending)


def topk(x: np.ndarray, *, k: int, axis: int, largest: bool) -> tuple[AnyOf, np.ndarray]:
    """Indices are masked at ties and in rows with NaN, where the properties judge them."""
    rows = np.moveaxis(x, axis, -1)
    order = np.argsort(reversed_order(rows) if largest else rows)
    nan_last = np.take_along_axis(rows, order, -1)
    nans = np.isnan(rows).sum(-1, keepdims=True)
    nan_first = np.take_along_axis(nan_last, np.arange(k) - nans, -1)

    is_open = np.broadcast_to(nans > 0, rows.shape).copy()
    is_tied = nan_last[..., 1:] == nan_last[..., :-1]
    is_open[..., 1:] |= is_tied
    is_open[..., :-1] |= is_tied

    def leading(ranked: np.ndarray) -> np.ndarray:
        return np.moveaxis(ranked[..., :k], -1, axis)

    return AnyOf(leading(nan_last), leading(nan_first)), np.ma.masked_array(leading(order), leading(is_open))


def indices_name_values(outputs: Any, x: np.ndarray, *, axis: int) -> None:
    values, indices = outputs
    assert _are_within(indices, x.shape[axis]), "an index is out of range"
    assert np.diff(np.sort(indices, axis), axis=axis).all(), "an index comes twice in one row"
    named = np.take_along_axis(x, indices, axis)
    assert np.array_equal(named, values, equal_nan=True), "values are not the elements that indices name"


def order_grad(dout: np.ndarray, x: np.ndarray, *, axis: int, outputs: Any) -> dict[str, np.ndarray] | None:
    indices = outputs[1]
    if indices.shape != dout.shape or indices.dtype.kind != "i" or not _are_within(indices, x.shape[axis]):
        return None  # The output check reports such indices.
    gradient = np.zeros_like(x)
    np.put_along_axis(gradient, indices, dout, axis)
    return {"x": gradient}


def _are_within(indices: np.ndarray, length: int) -> bool:
    return bool(((indices >= 0) & (indices < length)).all())
