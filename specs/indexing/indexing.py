from typing import Any

import numpy as np


def gather(x: np.ndarray, index: np.ndarray, *, axis: int) -> np.ndarray:
    return np.take_along_axis(x, index, axis)


def index_select(x: np.ndarray, index: np.ndarray, *, axis: int) -> np.ndarray:
    return x[(slice(None),) * (axis % x.ndim) + (index,)]


def gather_nd(x: np.ndarray, index: np.ndarray, *, batch_dims: int) -> np.ndarray:
    batch = np.indices(index.shape[:-1], sparse=True)[:batch_dims]
    return x[(*batch, *np.moveaxis(index, -1, 0), ...)]


def within_each_axis(
    rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]
) -> dict[str, Any]:
    """Coordinates are drawn below the longest extent. Scaling them keeps repeats, and both ends."""
    shape, index = inputs["x"].shape, inputs["index"]
    extents = np.array(shape[attrs["batch_dims"] :][: index.shape[-1]])
    return {"index": index.astype(np.int64) * extents // max(*shape, 1)}


def diagonal(x: np.ndarray, *, offset: int, axis1: int, axis2: int) -> np.ndarray:
    return np.diagonal(x, offset, axis1, axis2)


def one_hot(x: np.ndarray, *, num_classes: int) -> np.ndarray:
    classes = np.arange(x.max() + 1 if num_classes == -1 else num_classes)
    return np.where(x[..., None] == classes, 1, 0)
