"""References that take another route than LAPACK's solvers. Those give only the size of a kernel's errors."""

import numpy as np


def _substituted(triangle: np.ndarray, y: np.ndarray, upper: bool) -> np.ndarray:
    n = y.shape[-2]
    out = np.zeros(np.broadcast_shapes((*triangle.shape[:-1], 1), y.shape), y.dtype)
    for i in reversed(range(n)) if upper else range(n):
        row = triangle[..., [i], :]
        out[..., [i], :] = (y[..., [i], :] - row @ out) / row[..., [i]]
    return out


def solve(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if y.ndim == 1:
        return solve(x, y[:, None])[..., 0]
    q, r = np.linalg.qr(x)
    return _substituted(r, q.mT.conj() @ y, upper=True)


def inv(x: np.ndarray) -> np.ndarray:
    return solve(x, np.identity(x.shape[-1]))


def _triangle(x: np.ndarray, upper: bool, unitriangular: bool) -> np.ndarray:
    x = np.where(np.identity(x.shape[-1], bool), 1, x) if unitriangular else x
    return np.triu(x) if upper else np.tril(x)


def solve_triangular(
    x: np.ndarray, y: np.ndarray, *, upper: bool, left: bool, unitriangular: bool
) -> np.ndarray:
    triangle = _triangle(x, upper, unitriangular)
    return _substituted(triangle, y, upper) if left else _substituted(triangle.mT, y.mT, not upper).mT


def det(x: np.ndarray) -> np.ndarray:
    """The largest element of the first column, times the determinant of its Schur complement."""
    if not (n := x.shape[-1]):
        return np.ones(x.shape[:-2], x.dtype)
    place = np.argmax(np.abs(x[..., :1]), -2, keepdims=True)
    row = np.take_along_axis(x, place, -2)
    pivot, rest = row[..., :1], np.where(np.r_[:n][:, None] == place, x[..., :1, :], x)[..., 1:, :]
    complement = rest[..., 1:] - rest[..., :1] / np.where(pivot == 0, 1, pivot) * row[..., 1:]
    return np.where(place == 0, pivot, -pivot)[..., 0, 0] * det(complement)


def solve_as_lapack(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.linalg.solve(x, y)


def solve_triangular_as_lapack(
    x: np.ndarray, y: np.ndarray, *, upper: bool, left: bool, unitriangular: bool
) -> np.ndarray:
    triangle = _triangle(x, upper, unitriangular)
    return np.linalg.solve(triangle, y) if left else np.linalg.solve(triangle.mT, y.mT).mT


def inv_as_lapack(x: np.ndarray) -> np.ndarray:
    return np.linalg.inv(x)


def det_as_lapack(x: np.ndarray) -> np.ndarray:
    return np.linalg.det(x)
