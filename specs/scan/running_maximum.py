from typing import Any

import numpy as np


def cummax(x: np.ndarray, *, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Indices are masked where several places are right, which the properties then judge."""
    rows = np.moveaxis(x, axis, -1)
    values, places = np.maximum.accumulate(rows, -1), np.arange(rows.shape[-1])
    latest = np.maximum.accumulate(places * _are_same(rows, values), -1)
    is_tied = (latest > 0) & _are_same(values, np.take_along_axis(values, latest - 1, -1))
    values, latest, is_tied = (np.moveaxis(one, -1, axis) for one in (values, latest, is_tied))
    return values, np.ma.masked_array(latest, is_tied)


def indices_name_values(outputs: Any, x: np.ndarray, *, axis: int) -> None:
    values, indices, rows = (np.moveaxis(one, axis, -1) for one in (*outputs, x))
    assert ((indices >= 0) & (indices <= np.arange(rows.shape[-1]))).all(), "an index is negative or ahead"
    named = np.take_along_axis(rows, indices, -1)
    assert _are_same(named, values).all(), "values are not the elements that indices name"


def climbing(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """In order but for short stretches."""
    x = inputs["x"]
    order = np.argsort(np.arange(x.shape[-1]) + rng.uniform(0, 4, x.shape))
    return {"x": np.take_along_axis(np.sort(x), order, -1)}


def _are_same(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a == b) | (np.isnan(a) & np.isnan(b))
