from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.random import Generator

from optest.specs.reduction.reduction import Axis, count

Named = dict[str, Any]


def count_nonzero(x: np.ndarray, *, axis: Axis, keepdims: bool) -> Any:
    return np.sum(x != 0, axis, np.int64, keepdims=keepdims)


def any_nonzero(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    return count_nonzero(x, axis=axis, keepdims=keepdims) > 0


def all_nonzero(x: np.ndarray, *, axis: Axis, keepdims: bool) -> np.ndarray:
    return count_nonzero(x, axis=axis, keepdims=keepdims) == count(x, axis)


def mostly_zeros(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """On random data the answer is nearly always true. Here one element decides it, which may be a NaN."""
    x = inputs["x"]
    is_deciding, is_left = _deciders(rng, x, attrs["axis"])
    return {"x": _zeroed(x, ~(is_deciding | is_left))}


def hardly_any_zeros(rng: Generator, inputs: Named, attrs: Named) -> Named:
    x = inputs["x"]
    is_deciding, is_left = _deciders(rng, x, attrs["axis"])
    return {"x": np.where(is_left, x, _zeroed(np.where(x == 0, np.ones_like(x), x), is_deciding))}


def some_zeros(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return {"x": _zeroed(inputs["x"], rng.random(inputs["x"].shape) < 0.3)}


def as_written(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return {}


def _zeroed(x: np.ndarray, where: Any) -> np.ndarray:
    """Each zero has the sign of what it replaces. NaN and infinity stay."""
    return np.where(where & np.isfinite(x), x * np.zeros_like(x), x)


def _deciders(rng: Generator, x: np.ndarray, axis: Axis) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the last, the first, any or no element of each reduced run, and of runs to leave as drawn."""
    axes, size = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim), count(x, axis)
    places = np.arange(size).reshape([extent if one in axes else 1 for one, extent in enumerate(x.shape)])
    runs = [1 if one in axes else extent for one, extent in enumerate(x.shape)]
    kinds = rng.choice(4, runs, p=[0.3, 0.1, 0.2, 0.4])
    chosen = np.choose(kinds, [size - 1, 0, rng.integers(max(size, 1), size=runs), -1])
    return places == chosen, rng.random(runs) < 0.1
