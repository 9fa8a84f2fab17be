"""Data on which the answers vary. On plain draws most are constant, and a misread element looks right."""

from typing import Any

import ml_dtypes
import numpy as np

Inputs = dict[str, np.ndarray]


def side_by_side(rng: np.random.Generator, inputs: Inputs, attrs: Any, *, case_dtype: np.dtype) -> Inputs:
    """Each y is its x, or a neighbour of that."""
    x = inputs["x"]
    if x.shape != inputs["y"].shape:
        return {}
    if x.dtype.kind not in "fc":
        return {"y": x ^ rng.integers(0, 2, x.shape).astype(x.dtype)}
    y = x.copy()
    for part in _parts(y):
        part *= 1 + rng.integers(-1, 2, x.shape) * float(ml_dtypes.finfo(case_dtype).eps)
    return {"y": y}


def half_false(rng: np.random.Generator, inputs: Inputs, attrs: Any) -> Inputs:
    return {
        name: np.where(np.isfinite(one) & (lots(rng, one) < 0.5), one * 0, one)
        for name, one in inputs.items()
        if one.dtype != bool
    }


def half_special(rng: np.random.Generator, inputs: Inputs, attrs: Any) -> Inputs:
    """x86 makes NaN with the sign bit set, which a test of the bits has to allow for."""
    x = inputs["x"].copy()
    if x.dtype.kind not in "fc":
        return {}
    for part in _parts(x):
        eighth = np.floor(8 * lots(rng, part))
        for number, special in enumerate([np.nan, -np.nan, np.inf, -np.inf]):
            np.copyto(part, special, where=eighth == number)
    return {"x": x}


def lots(rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
    """A draw from [0, 1) for each element. They repeat where x does, which keeps a broadcast view."""
    repeats = [np.array_equal(x, np.roll(x, 1, axis), equal_nan=True) for axis in range(x.ndim)]
    return rng.random(
        [1 if is_repeated else extent for extent, is_repeated in zip(x.shape, repeats, strict=True)]
    )


def _parts(x: np.ndarray) -> tuple[np.ndarray, ...]:
    return (x.real, x.imag) if x.dtype.kind == "c" else (x,)
