"""Square matrices with the structure that a solver needs or trips on, made of the generator's draws."""

from typing import Any

import numpy as np
from numpy.random import Generator

Named = dict[str, Any]

_MOST_CONDITION = 100


def well_conditioned(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """A matrix that is so already stays as it was drawn, with its exact zeros and ties."""
    x = inputs["x"]
    u, s, vh = np.linalg.svd(x)
    least = np.where(s[..., :1] > 0, s[..., :1] / _MOST_CONDITION, 1)
    return {"x": x + (u * np.maximum(least - s, 0)[..., None, :]) @ vh}


def ill_conditioned(rng: Generator, inputs: Named, attrs: Named, *, case_dtype: np.dtype) -> Named:
    """A stable method loses two fifths of the digits, and the normal equations lose twice as many."""
    u, s, vh = np.linalg.svd(inputs["x"])
    return {"x": (u * np.geomspace(1, float(np.finfo(case_dtype).eps) ** 0.4, s.shape[-1])) @ vh}


def with_small_pivots(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """The large elements lie off the diagonal. On it are zeros, or in every other matrix numbers near 0."""
    x, n = _within_one(inputs["x"]), inputs["x"].shape[-1]
    for index, matrix in enumerate(x):
        order = rng.permutation(n)
        matrix[order, np.roll(order, 1)] += rng.choice([-2, 2], n) * n**0.5
        matrix[np.diag_indices(n)] *= index % 2 * 1e-9
    return {"x": x}


def with_tame_triangles(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """A random triangle's condition number grows exponentially, unless its diagonal is the larger part."""
    x, n = _within_one(inputs["x"]), inputs["x"].shape[-1]
    x = np.where(np.identity(n, bool), x + np.sign(np.where(x == 0, 1, x)) / 2, x / max(n, 1) ** 0.5)
    return {"x": x if attrs["unitriangular"] else x * _largest(inputs["x"])}


def of_moderate_volume(rng: Generator, inputs: Named, attrs: Named) -> Named:
    x = well_conditioned(rng, inputs, attrs)["x"]
    return {"x": x * 1.1 / np.exp(np.linalg.slogdet(x).logabsdet / x.shape[-1])[..., None, None]}


def singular(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """A repeated row, a zero column and two zero rows, beside a matrix that is left whole."""
    x = inputs["x"]
    x[0, -1], x[1, :, 1], x[2, 1:3] = x[0, 0], 0, 0
    return {"x": x}


def _largest(x: np.ndarray) -> np.ndarray:
    largest = np.abs(x).max((-2, -1), keepdims=True, initial=0)
    return np.where(largest > 0, largest, 1)


def _within_one(x: np.ndarray) -> np.ndarray:
    return x / _largest(x)
