"""Gaussian elimination and substitution, in double precision."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.matrices import stack, unstacked

kernels = Family()


@compiled
def _eliminate(a: Array, b: Array, signs: Array) -> None:
    """Make the upper triangle of a that of its LU, doing the same to b. Each exchange turns a sign."""
    n = a.shape[1]
    for s in range(a.shape[0]):
        for k in range(n):
            pivot = k
            for i in range(k + 1, n):
                if abs(a[s, i, k]) > abs(a[s, pivot, k]):
                    pivot = i
            if pivot != k:
                signs[s] = -signs[s]
                for j in range(k, n):
                    a[s, k, j], a[s, pivot, j] = a[s, pivot, j], a[s, k, j]
                for j in range(b.shape[2]):
                    b[s, k, j], b[s, pivot, j] = b[s, pivot, j], b[s, k, j]
            if a[s, k, k] == 0:
                continue
            for i in range(k + 1, n):
                factor = a[s, i, k] / a[s, k, k]
                for j in range(k + 1, n):
                    a[s, i, j] -= factor * a[s, k, j]
                for j in range(b.shape[2]):
                    b[s, i, j] -= factor * b[s, k, j]


@compiled
def _substitute(a: Array, b: Array, upper: bool, has_unit_diagonal: bool) -> None:
    n = a.shape[1]
    for s in range(a.shape[0]):
        for step in range(n):
            i = n - 1 - step if upper else step
            for k in range(i + 1 if upper else 0, n if upper else i):
                for j in range(b.shape[2]):
                    b[s, i, j] -= a[s, i, k] * b[s, k, j]
            if not has_unit_diagonal:
                for j in range(b.shape[2]):  # Complex division by 0 would raise.
                    b[s, i, j] = b[s, i, j] / a[s, i, i] if a[s, i, i] != 0 else b[s, i, j] * np.inf


def substituted(x: Array, y: Array, upper: bool, has_unit_diagonal: bool = False) -> Array:
    """The solution of T @ out = y, where T is one triangle of x."""
    batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    _substitute(stack(x, batch), out := stack(y, batch), upper, has_unit_diagonal)
    return unstacked(out, batch, y.dtype)


def _solved(x: Array, y: Array, batch: Shape) -> Array:
    a, b = stack(x, batch), stack(y, batch)
    _eliminate(a, b, np.ones(len(a)))
    _substitute(a, b, True, False)
    return unstacked(b, batch, x.dtype)


@kernels.op("solve")
def solve(x: Array, y: Array, *, right_side: Shape, batch: Shape) -> Array:
    out = _solved(x, y.reshape(right_side), batch)
    return out[..., 0] if y.ndim == 1 else out


@kernels.grad("solve")
def solve_grad(dout: Array, x: Array, y: Array, *, right_side: Shape, batch: Shape) -> Gradients:
    dy = _solved(x.mT, dout.reshape(batch + right_side[-2:]), batch)
    dx = dy @ _solved(x, -y.reshape(right_side), batch).mT
    return {"x": unbroadcast(dx, x.shape), "y": unbroadcast(dy, right_side).reshape(y.shape)}


@kernels.op("solve_triangular")
def solve_triangular(x: Array, y: Array, *, upper: bool, left: bool, unitriangular: bool) -> Array:
    return (
        substituted(x, y, upper, unitriangular)
        if left
        else substituted(x.mT, y.mT, not upper, unitriangular).mT
    )


@kernels.grad("solve_triangular")
def solve_triangular_grad(
    dout: Array, x: Array, y: Array, *, upper: bool, left: bool, unitriangular: bool
) -> Gradients:
    if not left:
        turned = solve_triangular_grad(
            dout.mT, x.mT, y.mT, upper=not upper, left=True, unitriangular=unitriangular
        )
        return {name: gradient.mT for name, gradient in turned.items()}
    dy = substituted(x.mT, dout, not upper, unitriangular)
    dx = unbroadcast(dy @ substituted(x, -y, upper, unitriangular).mT, x.shape)
    is_read = np.tri(x.shape[-1], k=-unitriangular, dtype=bool)
    return {"x": np.where(is_read.T if upper else is_read, dx, 0), "y": unbroadcast(dy, y.shape)}


@kernels.op("inv")
def inv(x: Array) -> Array:
    return _solved(x, np.identity(x.shape[-1], x.dtype), x.shape[:-2])


@kernels.grad("inv")
def inv_grad(dout: Array, x: Array) -> Gradients:
    batch = x.shape[:-2]
    return {"x": _solved(x, _solved(x.mT, -dout, batch).mT, batch).mT}


def _eliminated(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """Stacks of U and of L⁻¹·P·y, and the sign of each permutation."""
    a, b = stack(x), stack(y, x.shape[:-2])
    _eliminate(a, b, signs := np.ones(len(a)))
    return a, b, signs


@kernels.op("det")
def det(x: Array) -> Array:
    a, _, signs = _eliminated(x, x[..., :0])
    return unstacked(signs * a.diagonal(0, 1, 2).prod(1), x.shape[:-2], x.dtype)


@kernels.grad("det")
def det_grad(dout: Array, x: Array) -> Gradients:
    """The adjugate is det(U)·U⁻¹·L⁻¹·P. A zero pivot gives way to one below rounding, which then cancels."""
    a, b, signs = _eliminated(x, np.identity(x.shape[-1], x.dtype))
    diagonal, least = np.arange(x.shape[-1]), 2.0**-60 * np.abs(a).max((1, 2), initial=2.0**-900)[:, None]
    pivots = a[:, diagonal, diagonal] = np.where(
        a[:, diagonal, diagonal] == 0, least, a[:, diagonal, diagonal]
    )
    b *= (signs * pivots.prod(1) * dout.ravel())[:, None, None]
    _substitute(a, b, True, False)
    return {"x": unstacked(b.mT, x.shape[:-2], x.dtype)}
