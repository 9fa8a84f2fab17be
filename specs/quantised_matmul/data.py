"""Inputs that show the faults of quantised kernels, and that no class of values has."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.random import Generator

Inputs = dict[str, np.ndarray]


def any_bytes(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    return {name: rng.integers(0, 256, one.shape).astype(one.dtype) for name, one in inputs.items()}


def near_the_ends(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    """Each row of x and column of y keeps near one end of its dtype, so that their products add up."""

    def lines(like: np.ndarray) -> np.ndarray:
        limits, line = np.iinfo(like.dtype), np.arange(len(like))[:, None]
        inset = np.where(line % 4 < 2, rng.integers(0, 3, like.shape), 0)
        return np.where(line % 2, limits.min + inset, limits.max - inset)

    return {"x": lines(inputs["x"]), "y": lines(inputs["y"].T).T}


def uneven_scales(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    """Neighbours up to 2^16 apart. Some of x's blocks are all zero, and so is the scale they were given."""
    x, shapes = inputs["x"], {name: inputs[name].shape for name in ("x_scale", "y_scale")}
    made = {name: np.exp2(rng.uniform(-12, 4, shape)) for name, shape in shapes.items()}
    is_live = rng.random(shapes["x_scale"]) < 0.8
    in_live_block = np.repeat(is_live, attrs["block_size"], 1)[:, : x.shape[1]]
    return made | {"x": x * in_live_block, "x_scale": made["x_scale"] * is_live}


def full_range(rng: Generator, inputs: Inputs, attrs: Any, *, case_dtype: np.dtype) -> Inputs:
    largest = float(ml_dtypes.finfo(case_dtype).max)
    operands = {name: rng.uniform(-largest, largest, inputs[name].shape) for name in ("x", "y")}
    scales = {name: rng.uniform(0.02, 0.1, inputs[name].shape) / largest for name in ("x_scale", "y_scale")}
    return operands | scales


def of_one_sign(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    return {name: rng.uniform(0.25, 1, inputs[name].shape) for name in ("x", "y")}


def uneven_groups(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    """Scales of either sign, up to 2^12 apart, and some of 0. Each row of x reaches one group."""
    x, shape = inputs["x"], inputs["scale"].shape
    scale = rng.choice([-1, 0, 1], shape, p=[0.4, 0.1, 0.5]) * np.exp2(rng.uniform(-9, 3, shape))
    is_reached = np.arange(x.shape[1]) // attrs["group_size"] == np.arange(len(x))[:, None] % shape[1]
    return {"x": x * is_reached, "scale": scale}


def above_the_zero_points(rng: Generator, inputs: Inputs, attrs: Any) -> Inputs:
    made = {
        "x": rng.uniform(0.25, 1, inputs["x"].shape),
        "weight": rng.integers(4, 8, inputs["weight"].shape),
    }
    return made if inputs["zero_point"] is None else made | {"zero_point": inputs["zero_point"] & 1}
