"""Data that lies mostly where a function is real, and often near the edge. NaN would hide a wrong value."""

import math
from typing import Any

import ml_dtypes
import numpy as np

from optest.specs.logic.logic import lots

Inputs = dict[str, np.ndarray]

_LEFT_OUTSIDE = 0.1


def mostly_within_one(rng: np.random.Generator, inputs: Inputs, attrs: Any) -> Inputs:
    x = inputs["x"]
    return _mostly_moved(rng, x, np.abs(x) > 1, np.sign(x) - 1 / x)


def mostly_above_one(rng: np.random.Generator, inputs: Inputs, attrs: Any) -> Inputs:
    x = inputs["x"]
    return _mostly_moved(rng, x, x < 1, 1 + np.abs(x))


def where_exp_overflows(rng: Any, inputs: Inputs, attrs: Any, *, case_dtype: np.dtype) -> Inputs:
    """On both sides of that point. Half of exp(x) stays finite for another 0.69."""
    x, edge = inputs["x"], math.log(float(ml_dtypes.finfo(case_dtype).max))
    return {"x": np.copysign(edge + rng.uniform(-0.5, 0.25, x.shape), x)}


def _mostly_moved(rng: np.random.Generator, x: np.ndarray, is_outside: Any, inside: Any) -> Inputs:
    is_moved = is_outside & np.isfinite(x) & (lots(rng, x) > _LEFT_OUTSIDE)
    return {"x": np.where(is_moved, inside, x)}
