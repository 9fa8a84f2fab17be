from typing import Any

import numpy as np

from optest import AnyOf


def unique(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values, inverse, counts = np.unique(x, return_inverse=True, return_counts=True, equal_nan=False)
    return values, inverse.reshape(x.shape), counts


def one_nan_at_most(
    rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]
) -> dict[str, Any]:
    """A broadcast layout repeats a planted one."""
    x = inputs["x"]
    x.flat[np.flatnonzero(np.isnan(x))[1:]] = 0
    return {"x": x}


def with_repeats(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    return one_nan_at_most(rng, {"x": _mixed(rng, inputs["x"], inputs["x"].reshape(-1))}, attrs)


def searchsorted(x: np.ndarray, values: np.ndarray, sorter: np.ndarray | None, *, side: Any) -> AnyOf:
    rows = x if sorter is None else np.take_along_axis(x, sorter, -1)
    places = np.zeros(values.shape, np.int64)
    for row in np.ndindex(x.shape[:-1]):
        places[row] = np.searchsorted(rows[row], values[row], side)
    return AnyOf(places, np.where(np.isnan(values), 0, places))


def in_order(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """The sides differ only where a value is in x, so half of them are taken from there."""
    x, values = inputs["x"], inputs["values"]
    x[np.isnan(x)] = x.dtype.type(0)
    for row in np.ndindex(x.shape[:-1]):
        x[row] = _mixed(rng, x[row], x[row])
        values[row] = _mixed(rng, values[row], x[row])
    order = {"x": np.sort(x)} if inputs["sorter"] is None else {"x": x, "sorter": np.argsort(x)}
    return order | {"values": values}


def _mixed(rng: np.random.Generator, array: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Half of the finite elements are replaced by draws from the pool."""
    if not pool.size:
        return array
    return np.where(
        (rng.random(array.shape) < 0.5) & np.isfinite(array), rng.choice(pool, array.shape), array
    )
