"""Matrices with the structure that a factorisation needs or trips on, made of the generator's draws."""

from typing import Any

import numpy as np
from numpy.random import Generator

Named = dict[str, Any]


def _mirrored(x: np.ndarray) -> np.ndarray:
    """Hermitian to the last bit, from the lower triangle."""
    below = np.tril(x, -1)
    return below + below.mT.conj() + np.identity(x.shape[-1]) * x.real


def _with_eigenvalues(x: np.ndarray, values: np.ndarray) -> Named:
    q = np.linalg.qr(x).Q
    return {"x": _mirrored((q * values) @ q.mT.conj())}


def _with_singular_values(x: np.ndarray, values: np.ndarray) -> Named:
    u, _, vh = np.linalg.svd(x, full_matrices=False)
    return {"x": (u * values) @ vh}


def _graded(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Over three fifths of the digits. A method that squares them, or loses orthogonality, fails."""
    return np.geomspace(1, float(np.finfo(dtype).eps) ** 0.6, min(x.shape[-2:]))


def hermitian(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return {"x": _mirrored(inputs["x"])}


def hermitian_below(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return {"x": np.tril(_mirrored(inputs["x"])) + np.triu(inputs["x"], 1)}


def positive_definite(rng: Generator, inputs: Named, attrs: Named) -> Named:
    gram = inputs["x"] @ inputs["x"].mT.conj()
    largest = np.abs(gram).max((-2, -1), keepdims=True, initial=0)
    return {"x": _mirrored(gram) + np.identity(gram.shape[-1]) * np.where(largest > 0, largest / 32, 1)}


def positive_definite_below(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return {"x": np.tril(positive_definite(rng, inputs, attrs)["x"]) + np.triu(inputs["x"], 1)}


def barely_positive_definite(rng: Generator, inputs: Named, attrs: Named, *, case_dtype: np.dtype) -> Named:
    return _with_eigenvalues(inputs["x"], _graded(inputs["x"], case_dtype))


def diagonal(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """An iteration has nothing to do, but the eigenvalues must still be sorted."""
    return {"x": np.identity(inputs["x"].shape[-1]) * inputs["x"].real}


def with_repeated_eigenvalues(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return _with_eigenvalues(inputs["x"], np.resize([2, -2, 0, 2, 0, 0.5], inputs["x"].shape[-1]))


def with_repeated_singular_values(rng: Generator, inputs: Named, attrs: Named) -> Named:
    return _with_singular_values(inputs["x"], np.resize([2, 0, 2, 0, 0.5, 2], min(inputs["x"].shape[-2:])))


def ill_conditioned(rng: Generator, inputs: Named, attrs: Named, *, case_dtype: np.dtype) -> Named:
    return _with_singular_values(inputs["x"], _graded(inputs["x"], case_dtype))


def with_dependent_columns(rng: Generator, inputs: Named, attrs: Named) -> Named:
    """A zero first column, a repeated column and a zero last one, each in a matrix of its own."""
    x = inputs["x"]
    x[0, :, 0], x[1, :, 2], x[2, :, -1] = 0, x[1, :, 1], 0
    return {"x": x}


def nearly_triangular(rng: Generator, inputs: Named, attrs: Named, *, case_dtype: np.dtype) -> Named:
    """A reflection of the wrong sign cancels. The first matrix needs none at all."""
    x = inputs["x"]
    x = x + 2 * np.identity(x.shape[-1]) * np.sign(x)
    x = np.triu(x) + np.tril(x, -1) * float(np.finfo(case_dtype).eps) ** 0.5
    x[0] = np.triu(x[0])
    return {"x": x}
