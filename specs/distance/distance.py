from typing import Any

import numpy as np

from optest.specs.reduction.reduction import Axis


def vector_norm(x: np.ndarray, *, axis: Axis, keepdims: bool, ord: float) -> np.ndarray:
    if ord == 0:
        return np.sum(x != 0, axis, float, keepdims=keepdims)
    if ord == np.inf:
        return np.abs(x).max(axis, keepdims=keepdims, initial=0)
    if ord == -np.inf:
        return np.abs(x).min(axis, keepdims=keepdims)
    return (np.abs(x) ** ord).sum(axis, keepdims=keepdims) ** (1 / ord)


def normalize(x: np.ndarray, *, p: float, axis: int, eps: float) -> np.ndarray:
    return x / np.maximum(vector_norm(x, axis=axis, keepdims=True, ord=p), eps)


def cdist(x: np.ndarray, y: np.ndarray, *, p: float) -> np.ndarray:
    return vector_norm(x[..., :, None, :] - y[..., None, :, :], axis=-1, keepdims=False, ord=p)


def shared_points(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Two points of y are points of x too."""
    x, y = inputs["x"], inputs["y"].copy()
    y[0], y[-1] = x[0], x[-1]
    return {"y": y}
