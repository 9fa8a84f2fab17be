"""LAPACK gives one right answer, for derivatives and budgets. What defines each op judges it too."""

from typing import Any

import numpy as np

import optest

Arrays = tuple[np.ndarray, ...]


def _adjoint(x: np.ndarray) -> np.ndarray:
    return x.mT.conj()


def _has_orthonormal_columns(q: np.ndarray) -> None:
    optest.close(_adjoint(q) @ q, np.identity(q.shape[-1]))


def _spectral_norm(values: np.ndarray) -> np.ndarray:
    return np.abs(values).max(-1, initial=0)[..., None, None]


def _is_rebuilt(product: np.ndarray, x: np.ndarray, norm: np.ndarray) -> None:
    """An iteration stops at up to 100 roundings of the norm, and so both sides are given that size."""
    optest.close(product + 4 * norm, x + 4 * norm)


def _probe(n: int) -> np.ndarray:
    """A projector's product with one vector stands for all of it, at an nth of its size."""
    return np.cos(np.r_[:n] ** 2)


def cholesky(x: np.ndarray, *, upper: bool) -> np.ndarray:
    factor = np.zeros_like(x)
    for j in range(x.shape[-1]):
        column = x[..., j:, [j]] - factor[..., j:, :] @ _adjoint(factor[..., [j], :])
        root = np.sqrt(column[..., :1, :].real)
        factor[..., j:, [j]] = np.concatenate([root, column[..., 1:, :] / root], -2)
    return _adjoint(factor) if upper else factor


def cholesky_as_lapack(x: np.ndarray, *, upper: bool) -> np.ndarray:
    return _adjoint(np.linalg.cholesky(x)) if upper else np.linalg.cholesky(x)


def qr(x: np.ndarray, *, mode: Any) -> Arrays:
    return np.linalg.qr(x, mode)


def with_positive_diagonal(outputs: Arrays, x: np.ndarray) -> Arrays:
    (q, r), k = outputs, min(x.shape[-2:])
    diagonal = np.diagonal(r, 0, -2, -1)
    phases = np.sign(np.where(diagonal == 0, 1, diagonal))[..., None, :]
    return q[..., :k] * phases, np.triu(r[..., :k, :]) * _adjoint(phases)


def is_qr(outputs: Arrays, x: np.ndarray) -> None:
    q, r = outputs
    assert not np.any(np.tril(r, -1) != 0), "r is not 0 below its diagonal"
    _has_orthonormal_columns(q)
    optest.close(q @ r, x)


def svd(x: np.ndarray, *, full_matrices: bool) -> Arrays:
    return np.linalg.svd(x, full_matrices)


def singular_projections(outputs: Arrays, x: np.ndarray) -> Arrays:
    """u·vᴴ and v·vᴴ for each pair of vectors, which a phase that the two share does not change."""
    (u, s, vh), k = outputs, min(x.shape[-2:])
    shares = vh[..., :k, :] @ _probe(x.shape[-1])[:, None]
    return u[..., :k] * shares.mT, s, vh[..., :k, :] * shares.conj()


def is_svd(outputs: Arrays, x: np.ndarray) -> None:
    (u, s, vh), k = outputs, min(x.shape[-2:])
    _has_orthonormal_columns(u)
    _has_orthonormal_columns(_adjoint(vh))
    _is_rebuilt((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], x, _spectral_norm(s))
    assert np.all(s >= 0), "a singular value is negative"
    assert np.all(s[..., :-1] >= s[..., 1:]), "the singular values do not descend"


def eigh(x: np.ndarray) -> Arrays:
    return np.linalg.eigh(x)


def eigenprojections(outputs: Arrays, x: np.ndarray) -> Arrays:
    eigenvalues, vectors = outputs
    return eigenvalues, vectors * (_probe(x.shape[-1])[None] @ vectors.conj())


def is_eigh(outputs: Arrays, x: np.ndarray) -> None:
    w, v = outputs
    identity, size = np.identity(w.shape[-1]), _spectral_norm(w)
    # MRRR, which SciPy uses, finds each vector alone. Close eigenvalues cost them orthogonality.
    gaps = np.abs(w[..., None, :] - w[..., None]) / np.where(size > 0, 2 * size, 1)
    optest.close(_adjoint(v) @ v * np.clip(gaps + identity, 1 / 256, 1), identity)
    _is_rebuilt((v * w[..., None, :]) @ _adjoint(v), np.tril(x) + _adjoint(np.tril(x, -1)), size)
    assert np.all(w[..., :-1] <= w[..., 1:]), "the eigenvalues do not ascend"
