"""Cholesky's and Householder's methods, and Jacobi's rotations, in double precision.

These ops commute with conjugation. So a gradient kernel, whose cotangents and result are conjugated, is the
usual formula on the conjugates of the outputs.
"""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._linear_system import substituted
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.matrices import adjoint, stack, unstacked

kernels = Family()

Arrays = tuple[Array, ...]

_ROUNDOFF = 2.0**-53
_NEGLIGIBLE = 2.0**-200  # In a matrix of size 1. Its square is still a normal number.
_BLOCK = 16
_MOST_SWEEPS = 60  # About ten are needed, unless there is a NaN.


def _of_size_one(a: Array) -> Array:
    """Scale each matrix in place, and exactly, so that no square leaves the range. Returns the divisors."""
    sizes = np.ldexp(0.5, np.frexp(np.abs(a).max((1, 2), keepdims=True, initial=0))[1])
    a /= sizes
    return sizes


def _identities(like: Array, rows: int, columns: int) -> Array:
    return stack(np.eye(rows, columns, dtype=like.dtype), like.shape[:1])


def _inverse(values: Array) -> Array:
    """0 at a pole, so that vectors which have no cotangent spoil nothing."""
    return np.where(values == 0, 0, 1 / values)


@compiled
def _cholesky(a: Array) -> None:
    for s in range(a.shape[0]):
        for i in range(a.shape[1]):
            for j in range(i + 1):
                rest = a[s, i, j]
                for k in range(j):
                    rest -= a[s, i, k] * np.conj(a[s, j, k])
                a[s, j, i] = 0
                a[s, i, j] = math.sqrt(rest.real) if i == j else rest * (1 / a[s, j, j].real)


@kernels.op("cholesky")
def cholesky(x: Array, *, upper: bool) -> Array:
    _cholesky(a := stack(x.mT if upper else x))
    return unstacked(a.mT if upper else a, x.shape[:-2], x.dtype)


@kernels.grad("cholesky")
def cholesky_grad(dout: Array, x: Array, *, upper: bool, outputs: Array) -> Gradients:
    factor, g = (outputs.mT, adjoint(dout)) if upper else (outputs.conj(), dout)
    inverse = substituted(factor, np.identity(x.shape[-1], x.dtype), upper=False)
    inner = np.tril(adjoint(factor) @ g) * (1 - np.identity(x.shape[-1], x.dtype) / 2)
    dx = adjoint(inverse) @ inner @ inverse
    return {"x": (dx + adjoint(dx)) / 2}


@helper
def _inner(first: Array, second: Array) -> complex:
    """In blocks, since the errors of one long sum of equal terms all go one way."""
    total = first.dtype.type(0)
    for start in range(0, first.size, _BLOCK):
        part = first.dtype.type(0)
        for i in range(start, min(start + _BLOCK, first.size)):
            part += np.conj(first[i]) * second[i]
        total += part
    return total


@helper
def _reflect(mirror: Array, rows: Array, start: int) -> None:
    """Reflect rows from `start` on, past their first `start` elements, in a vector of length √2 or 0."""
    for j in range(start, rows.shape[0]):
        share = _inner(mirror, rows[j, start:])
        for i in range(mirror.size):
            rows[j, start + i] -= share * mirror[i]


@compiled
def _householder(columns: Array, mirrors: Array, basis: Array) -> None:
    """Each holds its vectors as rows. The columns become those of R, and an identity those of Q."""
    for s in range(columns.shape[0]):
        for k in range(mirrors.shape[1]):
            column, mirror = columns[s, k, k:], mirrors[s, k, k:]
            length, first = math.sqrt(_inner(column, column).real), abs(column[0])
            if length > _NEGLIGIBLE:
                scale = 1 / math.sqrt(length * (length + first))
                for i in range(mirror.size):
                    mirror[i] = column[i] * scale
                mirror[0] += length * scale * (column[0] / first if first > _ROUNDOFF * length else 1)
                _reflect(mirror, columns[s], k)
        for k in range(mirrors.shape[1] - 1, -1, -1):
            _reflect(mirrors[s, k, k:], basis[s], k)


def _triangulated(columns: Array, count: int) -> tuple[Array, Array]:
    """`count` columns of Q and as many rows of R, whose diagonal is real and not negative."""
    k, m = min(columns.shape[1:]), columns.shape[2]
    _householder(columns, np.zeros_like(columns[:, :k]), basis := _identities(columns, count, m))
    r, diagonal = np.triu(columns.mT[:, :count]), np.arange(k)
    pivots = r[:, diagonal, diagonal]
    phases = np.sign(np.where(np.abs(pivots) > _NEGLIGIBLE, pivots, 1))[:, :, None]
    basis[:, :k] *= phases
    r[:, :k] *= phases.conj()
    r[:, diagonal, diagonal] = np.abs(pivots)
    return basis.mT, r


@kernels.op("qr")
def qr(x: Array, *, k: int, is_complete: bool) -> Arrays:
    sizes = _of_size_one(columns := stack(x.mT))
    q, r = _triangulated(columns, x.shape[-2] if is_complete else k)
    return unstacked(q, x.shape[:-2], x.dtype), unstacked(r * sizes, x.shape[:-2], x.dtype)


@kernels.grad("qr")
def qr_grad(dout: Arrays, x: Array, *, k: int, outputs: Arrays) -> Gradients:
    """The columns past k turn Q too. Added to its cotangent, their Hermitian part would have to cancel."""
    q, r = outputs[0][..., :k].conj(), outputs[1][..., :k, :].conj()
    dq, dr, lower = dout[0][..., :k], dout[1][..., :k, :], 1 - np.identity(k, x.dtype) / 2
    square, rest = r[..., :k], r[..., k:] @ adjoint(dr[..., k:])
    half = np.tril(square @ adjoint(dr[..., :k]) - adjoint(dq) @ q) * lower
    turn = half + adjoint(half) + np.tril(rest - adjoint(rest)) * lower
    first = substituted(square, adjoint(dq + q @ turn), upper=True)
    return {"x": np.concatenate([adjoint(first), q @ dr[..., k:]], -1)}


@helper
def _rotation(first: float, second: float, between: complex) -> tuple[float, complex, float]:
    """What makes [[first, between], [conj(between), second]] diagonal, and what it adds to `second`.

    The cosine is given as its distance from 1, or the many slight rotations would each lose that.
    """
    size = abs(between)
    ratio = (second - first) / (2 * size)
    tangent = math.copysign(1 / (abs(ratio) + math.hypot(1, ratio)), ratio)
    secant = math.hypot(1, tangent)
    return tangent * tangent / (secant * (secant + 1)), between * (tangent / secant / size), tangent * size


@helper
def _rotate(p: Array, q: Array, versine: float, sine: complex) -> None:
    for i in range(p.size):
        p[i], q[i] = p[i] - (versine * p[i] + np.conj(sine) * q[i]), q[i] + (sine * p[i] - versine * q[i])


@compiled
def _orthogonalise(columns: Array, basis: Array) -> None:
    """Rotate pairs of columns until all are orthogonal, and those of a basis alike. Each is held as a row."""
    for s in range(columns.shape[0]):
        for _ in range(_MOST_SWEEPS):
            is_done = True
            for q in range(columns.shape[1]):
                for p in range(q):
                    one, other = columns[s, p], columns[s, q]
                    first, second, between = (
                        _inner(one, one).real,
                        _inner(other, other).real,
                        _inner(one, other),
                    )
                    if abs(between) > max(2 * _ROUNDOFF * math.sqrt(first * second), _NEGLIGIBLE):
                        versine, sine, _ = _rotation(first, second, between)
                        _rotate(one, other, versine, sine)
                        _rotate(basis[s, p], basis[s, q], versine, sine)
                        is_done = False
            if is_done:
                break


@kernels.op("svd")
def svd(x: Array, *, k: int, is_complete: bool) -> Arrays:
    """Orthogonal columns are their own QR, which also gives vectors for zeros and completes the basis."""
    if x.shape[-2] < x.shape[-1]:
        v, s, uh = svd(x.mT, k=k, is_complete=is_complete)
        return uh.mT, s, v.mT
    sizes, batch = _of_size_one(columns := stack(x.mT)), x.shape[:-2]
    _orthogonalise(columns, basis := _identities(columns, k, k))
    lengths = np.linalg.norm(columns, axis=2, keepdims=True)
    order = np.argsort(-lengths, 1)
    columns, lengths, basis = (np.take_along_axis(each, order, 1) for each in (columns, lengths, basis))
    u = _triangulated(stack(columns), x.shape[-2] if is_complete else k)[0]
    s = unstacked((lengths * sizes)[..., 0], batch, x.real.dtype)
    return unstacked(u, batch, x.dtype), s, unstacked(basis.conj(), batch, x.dtype)


@kernels.grad("svd")
def svd_grad(dout: Arrays, x: Array, *, k: int, outputs: Arrays) -> Gradients:
    u, v, s = outputs[0][..., :k].conj(), outputs[2][..., :k, :].mT, outputs[1][..., None, :]
    du, dv = dout[0][..., :k], adjoint(dout[2][..., :k, :])
    left, right = adjoint(u) @ du, adjoint(v) @ dv
    inner = (left - adjoint(left)) * s + s.mT * (right - adjoint(right))
    inner *= _inverse(s - s.mT)
    inner *= _inverse(s + s.mT)
    # What is left outside the span of u and of v goes as 1/s, and so does a turn of their phases.
    of_u, of_v = (du - u @ left) * _inverse(s), (dv - v @ right) * _inverse(s)
    phases = (left - left.real).diagonal(0, -2, -1)[..., None, :] * _inverse(s)
    return {"x": (u @ inner + u * (dout[1][..., None, :] + phases) + of_u) @ adjoint(v) + u @ adjoint(of_v)}


@compiled
def _diagonalise(a: Array, basis: Array) -> None:
    """Rotate each element off the diagonal away in turn. The basis holds its vectors as rows."""
    for s in range(a.shape[0]):
        for _ in range(_MOST_SWEEPS):
            is_done = True
            for q in range(a.shape[1]):
                for p in range(q):
                    first, second, between = a[s, p, p].real, a[s, q, q].real, a[s, p, q]
                    if abs(between) > _ROUNDOFF / 16:
                        versine, sine, shift = _rotation(first, second, between)
                        _rotate(a[s, p], a[s, q], versine, np.conj(sine))
                        _rotate(basis[s, p], basis[s, q], versine, sine)
                        for i in range(a.shape[1]):
                            a[s, i, p], a[s, i, q] = np.conj(a[s, p, i]), np.conj(a[s, q, i])
                        a[s, p, p], a[s, q, q], a[s, p, q], a[s, q, p] = first - shift, second + shift, 0, 0
                        is_done = False
            if is_done:
                break


@kernels.op("eigh")
def eigh(x: Array) -> Arrays:
    sizes, batch = _of_size_one(a := stack(np.tril(x) + adjoint(np.tril(x, -1)))), x.shape[:-2]
    _diagonalise(a, basis := _identities(a, *x.shape[-2:]))
    values = a.diagonal(0, 1, 2).real * sizes[:, 0]
    vectors = np.take_along_axis(basis, np.argsort(values, 1)[..., None], 1).mT
    return unstacked(np.sort(values, 1), batch, x.real.dtype), unstacked(vectors, batch, x.dtype)


@kernels.grad("eigh")
def eigh_grad(dout: Arrays, x: Array, *, outputs: Arrays) -> Gradients:
    w, v = outputs[0][..., None, :], outputs[1].conj()
    dx = (v * dout[0][..., None, :] + v @ (adjoint(v) @ dout[1] * _inverse(w - w.mT))) @ adjoint(v)
    return {"x": (dx + adjoint(dx)) / 2}
