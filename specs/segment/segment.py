from typing import Any

import ml_dtypes
import numpy as np

from optest import AnyOf
from optest.specs.scatter.scatter import scatter_reduce


def bincount(x: np.ndarray, weights: np.ndarray | None, *, minlength: int) -> np.ndarray:
    return np.bincount(x, weights, minlength)


def fullest_bin(x: np.ndarray, weights: np.ndarray | None) -> int:
    return np.bincount(x).max(initial=1)


def segment_reduce(x: np.ndarray, lengths: np.ndarray, *, reduce: str, case_dtype: np.dtype) -> AnyOf:
    column = (-1, *[1] * (x.ndim - 1))
    index = np.broadcast_to(np.arange(len(lengths)).repeat(lengths).reshape(column), x.shape)
    largest = float(ml_dtypes.finfo(case_dtype).max)
    name, *fills = {
        "sum": ("sum", 0.0),
        "prod": ("prod", 1.0),
        "mean": ("mean", np.nan, 0.0),
        "max": ("amax", -np.inf, -largest, 0.0),
        "min": ("amin", np.inf, largest, 0.0),
    }[reduce]
    start = np.full((len(lengths), *x.shape[1:]), fills[0])
    out = scatter_reduce(start, index, x, axis=0, reduce=str(name), include_self=False)
    return AnyOf(out, *(np.where(lengths.reshape(column) == 0, fill, out) for fill in fills[1:]))


def longest_segment(x: np.ndarray, lengths: np.ndarray) -> int:
    return lengths.max(initial=1)


def cut_at_random(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """What was drawn for the lengths are the cuts. Repeated ones leave empty segments."""
    cuts = np.sort(inputs["lengths"][1:])
    return {"lengths": np.diff([0, *cuts, len(inputs["x"])])[: len(inputs["lengths"])]}
