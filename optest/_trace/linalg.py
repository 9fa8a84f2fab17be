"""NumPy's solvers and factorisations, each as one backward-stable step.

With noise, LAPACK gets a matrix whose every element is off by roundings of its large ones. The derivative is
the textbook's, in traced products with the factors, and so is rounded as a gradient kernel's is.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide
from optest._trace.array import FUNCTION_RULES, Storage, Trace, Traced, dtypes_of
from optest._trace.functions import unfollowed

_MATRIX = (-2, -1)
# LAPACK's least accurate eigensolver, MRRR, errs by about this many times as much as its others.
EIGENSOLVER_SLACK = 4
_SOLVER_SLACK = 4  # The same for a solution by QR or the SVD, beside one by elimination.


def _follows(function: Any) -> Callable[[Any], Any]:
    """The steps get a stack of finite matrices first. They return None for a use that they do not cover."""

    def register(steps: Any) -> Any:
        def rule(trace: Trace, a: Any, *arguments: Any, **keywords: Any) -> Any:
            x = trace.lift(a)
            is_matrix = x.is_floating and x.ndim >= 2 and np.isfinite(x.values).all()
            result = steps(x, *arguments, **keywords) if is_matrix else None
            return unfollowed(function, trace, a, *arguments, **keywords) if result is None else result

        FUNCTION_RULES[function] = rule
        return steps

    return register


def _adjoint(x: Any) -> Any:
    return x.mT.conj() if x.dtype.kind == "c" else x.mT


def _diagonal(x: Any) -> Any:
    return np.diagonal(x, 0, -2, -1)


def _hermitian(lower: Any) -> Any:
    below = np.tril(lower, -1)
    return below + _adjoint(below) + np.where(np.identity(lower.shape[-1], bool), lower.real, 0)


def _reciprocal(values: np.ndarray) -> np.ndarray:
    """With 0 for a pole, so that an output which has no cotangent spoils no other."""
    return np.where(values == 0, 0, 1 / values)


def _largest(values: np.ndarray, axis: Any) -> np.ndarray:
    return np.abs(values).max(axis, keepdims=True, initial=0)


def _shaken(x: Traced, values: np.ndarray, size: Any) -> np.ndarray:
    """Each element, zeros too, with the errors of a sum along x whose terms have this size."""
    if not (noise := x.trace.noise):
        return values
    own = noise.at(x.storage.dtypes)
    # A half type is only stored. Products in a declared lower precision err in it throughout.
    reach = (own if own.arithmetic.is_lowered else noise.at(frozenset())).reach
    reach *= (1 + max(x.shape[-2:]) ** 0.5) / 2
    draw = partial(np.random.default_rng(abs(noise.word())).uniform, -1, 1, values.shape)
    errors = draw() + 1j * draw() if np.iscomplexobj(values) else draw()
    return own.rounded(values) + errors * np.maximum(reach * size, own.arithmetic.flushable)


def _as_eliminated(x: Traced) -> np.ndarray:
    """Pivoting is by rows or by columns, and its errors go with the largest element of either."""
    return _shaken(x, x.values, _SOLVER_SLACK * np.maximum(_largest(x.values, -1), _largest(x.values, -2)))


def _typical_singular_value(values: np.ndarray) -> np.ndarray:
    return np.linalg.norm(values, axis=_MATRIX, keepdims=True) / max(min(values.shape[-2:]), 1) ** 0.5


def _results(operands: list[Traced], values: list[Any], changes: Callable[[], list[Any]]) -> list[Traced]:
    """`changes` applies the derivative to the operands themselves. Only its steps count, not its values."""
    trace, dtypes = operands[0].trace, dtypes_of(operands)
    trace.count_step()
    if not trace.is_taped(operands):
        return [Traced(trace, np.asarray(one), Storage(dtypes)) for one in values]
    results = [trace.lift(change).copy() for change in changes()]
    for result, one in zip(results, values, strict=True):
        result.values[...], result.role = one, ""
        result.storage.dtypes |= dtypes
    return results


@_follows(np.linalg.inv)
def _inv(x: Traced) -> Any:
    inverse = np.linalg.inv(_as_eliminated(x))
    return _results([x], [inverse], lambda: [-(inverse @ x @ inverse)])[0]


@_follows(np.linalg.solve)
def _solve(x: Traced, b: Any) -> Any:
    y = x.trace.lift(b)
    columns, matrix = y[:, None] if y.ndim == 1 else y, _as_eliminated(x)
    solution = np.linalg.solve(matrix, x.trace.at(y.storage.dtypes).rounded(as_wide(columns.values)))
    (result,) = _results([x, y], [solution], lambda: [np.linalg.inv(matrix) @ (columns - x @ solution)])
    return result[..., 0] if y.ndim == 1 else result


@_follows(np.linalg.det)
def _det(x: Traced) -> Any:
    matrix = _as_eliminated(x)
    determinant = np.linalg.det(matrix)
    if x.trace.noise:  # The pivots may be multiplied by adding their logarithms.
        logarithm = np.nan_to_num(np.abs(np.log(np.abs(determinant))), posinf=0)
        determinant = x.trace.at(frozenset()).rounded(determinant, 1 + logarithm)

    def change() -> list[Any]:
        u, s, vh = np.linalg.svd(matrix)  # A singular matrix has an adjugate too.
        others = np.where(np.identity(s.shape[-1], bool), 1, s[..., None, :]).prod(-1)
        phase = np.linalg.det(u @ vh)
        return [(_diagonal(_adjoint(u) @ x @ _adjoint(vh)) * others).sum(-1) * phase]

    return _results([x], [determinant], change)[0]


@_follows(np.linalg.cholesky)
def _cholesky(x: Traced, *, upper: bool = False) -> Any:
    if upper:
        return _cholesky(x.mT).mT
    roots = np.sqrt(np.abs(_diagonal(x.values)))
    factor = np.linalg.cholesky(_shaken(x, x.values, roots[..., :, None] * roots[..., None, :]))

    def change() -> list[Any]:
        inverse, n = np.linalg.inv(factor), factor.shape[-1]
        half = np.tri(n) - np.identity(n) / 2
        return [factor @ (half * (inverse @ _hermitian(x) @ _adjoint(inverse)))]

    return _results([x], [factor], change)[0]


@_follows(np.linalg.qr)
def _qr(x: Traced, mode: str = "reduced") -> Any:
    if mode not in ("reduced", "complete"):
        return None
    found = np.linalg.qr(_shaken(x, x.values, _largest(x.values, -2)), mode)  # type: ignore[call-overload]
    k = min(x.shape[-2:])
    q, r = _shaken(x, found.Q, _largest(found.Q, -2)), found.R

    def changes() -> list[Any]:
        thin, square = q[..., :k], r[..., :k, :k]
        inverse = np.linalg.inv(square + np.identity(k) * (square == 0))
        moved = x[..., :k] @ inverse
        inner = _adjoint(thin) @ moved
        lower = inner * (np.tri(k) - np.identity(k) / 2)
        turn = lower - _adjoint(lower)
        of_r = np.triu(_adjoint(thin) @ x - turn @ r[..., :k, :])
        return [_extended(moved + thin @ (turn - inner), q.shape), _extended(of_r, r.shape)]

    return found._make(_results([x], [q, r], changes))


@_follows(np.linalg.eigh)
def _eigh(x: Traced, UPLO: str = "L") -> Any:
    lower = x if UPLO.upper() == "L" else _adjoint(x)
    size = EIGENSOLVER_SLACK * _typical_singular_value(_hermitian(lower.values))
    found: Any = np.linalg.eigh(_shaken(x, lower.values, size))
    w, v = found
    w, v = np.sort(_shaken(x, w, EIGENSOLVER_SLACK * _largest(w, -1))), _shaken(x, v, _largest(v, -2))

    def changes() -> list[Any]:
        inner = _adjoint(v) @ _hermitian(lower) @ v
        return [_diagonal(inner).real, v @ (inner * _reciprocal(w[..., None, :] - w[..., :, None]))]

    return type(found)(*_results([x], [w, v], changes))


@_follows(np.linalg.svd)
def _svd(x: Traced, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    if hermitian:
        return None
    # LAPACK's iteration drops elements of up to 10 roundings in single precision, and of 100 in double.
    is_double = x.trace.noise and x.trace.noise.at(frozenset()).arithmetic.accumulator_unit < 2.0**-50
    matrix = _shaken(x, x.values, _typical_singular_value(x.values) * (10 if is_double else 1))
    found: Any = np.linalg.svd(matrix, full_matrices and compute_uv)
    s = -np.sort(-np.abs(_shaken(x, found.S, _largest(found.S, -1))))
    u, vh = _shaken(x, found.U, _largest(found.U, -2)), _shaken(x, found.Vh, _largest(found.Vh, -1))

    def changes() -> list[Any]:
        k, row, column = s.shape[-1], s[..., None, :], s[..., :, None]
        left, right = u[..., :k], _adjoint(vh[..., :k, :])
        inner = _adjoint(left) @ x @ right
        both = (inner + _adjoint(inner)) * (_reciprocal(row - column) / 2)
        apart = (inner - _adjoint(inner)) * (_reciprocal(row + column) / 2)
        of_u, of_v = left @ (both + apart), right @ (both - apart)
        if x.shape[-2] > k:
            of_u = of_u + (x @ right - left @ inner) * _reciprocal(row)
        if x.shape[-1] > k:
            of_v = of_v + (_adjoint(x) @ left - right @ _adjoint(inner)) * _reciprocal(row)
        return [_extended(of_u, u.shape), _diagonal(inner).real, _extended(_adjoint(of_v), vh.shape)]

    results = _results([x], [u, s, vh], changes)
    return type(found)(*results) if compute_uv else results[1]


def _extended(change: Traced, shape: tuple[int, ...]) -> Any:
    """The vectors that only complete a basis have no derivative."""
    return np.pad(change, [(0, whole - part) for whole, part in zip(shape, change.shape, strict=True)])
