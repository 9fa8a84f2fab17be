"""The platform's LAPACK.

These ops commute with conjugation. So a gradient kernel, whose cotangents and result are conjugated, is the
usual formula on the conjugates of the outputs.
"""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.matrices import adjoint, substituted
from optest.backends._array_kernels.linear_system import square_rule
from optest.backends._families import Family
from optest.backends._rules import Plan, inexact, one_of, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()

Arrays = tuple[Array, ...]


def _identities(xp: Namespace, x: Array, rows: int, columns: int) -> Array:
    return xp.broadcast_to(xp.eye(rows, columns, dtype=x.dtype), (*x.shape[:-2], rows, columns)).copy()


def _lower_half(xp: Namespace, x: Array) -> Array:
    """The lower triangle, with half of the diagonal."""
    return (xp.tril(x) + xp.tril(x, -1)) / 2


def _mirrored(xp: Namespace, x: Array) -> Array:
    """Hermitian, from the lower triangle. Libraries differ in which they read."""
    half = _lower_half(xp, x)
    return half + adjoint(half)


def _over(xp: Namespace, x: Array, divisor: Array) -> Array:
    """0 at a pole, so that vectors which have no cotangent spoil nothing."""
    return xp.where(divisor == 0, 0, x / divisor)


@rule("cholesky")
def cholesky_rule(x: Array, *, upper: bool) -> None:
    square_rule(x)


@kernels.op("cholesky")
def cholesky(xp: Namespace, x: Array, *, upper: bool) -> Array:
    if not x.size:
        return x.copy()
    factor = xp.linalg.cholesky(_mirrored(xp, adjoint(x) if upper else x))
    return adjoint(factor) if upper else factor


@kernels.grad("cholesky")
def cholesky_grad(xp: Namespace, dout: Array, x: Array, *, upper: bool, outputs: Array) -> Gradients:
    above, g = (outputs.conj(), adjoint(dout)) if upper else (outputs.mT, dout)
    inner = _mirrored(xp, above @ xp.tril(g)) / 2
    return {"x": substituted(xp, above, adjoint(substituted(xp, above, inner, upper=True)), upper=True)}


def _rectangle_plan(x: Array, is_complete: bool) -> Plan:
    """`k` vectors are determined, and the rest complete a basis."""
    inexact(x=x)
    require(x.ndim >= 2, f"x must hold matrices, not be {x.shape}")
    return {"k": min(x.shape[-2:]), "is_complete": is_complete}


@rule("qr")
def qr_rule(x: Array, *, mode: str) -> Plan:
    one_of("mode", mode, "reduced", "complete")
    return _rectangle_plan(x, mode == "complete")


@kernels.op("qr")
def qr(xp: Namespace, x: Array, *, mode: str, k: int, is_complete: bool) -> Arrays:
    if x.size:
        return tuple(xp.linalg.qr(x, mode))
    m, n = x.shape[-2:]
    return _identities(xp, x, m, m if is_complete else k), _identities(xp, x, m if is_complete else k, n)


@kernels.grad("qr")
def qr_grad(xp: Namespace, dout: Arrays, x: Array, *, k: int, outputs: Arrays) -> Gradients:
    q, r = outputs[0][..., :k].conj(), outputs[1][..., :k, :].conj()
    dq, dr = dout[0][..., :k], xp.triu(dout[1][..., :k, :])
    along = adjoint(q) @ dq
    turn = along - dr @ adjoint(r)
    moved = dq + q @ (_lower_half(xp, turn - adjoint(turn)) - along)
    dx = q @ dr
    dx[..., :k] += adjoint(substituted(xp, r[..., :k], adjoint(moved), upper=True))
    return {"x": dx}


@rule("svd")
def svd_rule(x: Array, *, full_matrices: bool) -> Plan:
    return _rectangle_plan(x, full_matrices)


@kernels.op("svd")
def svd(xp: Namespace, x: Array, *, k: int, is_complete: bool) -> Arrays:
    if x.size:
        return tuple(xp.linalg.svd(x, is_complete))
    m, n = x.shape[-2:]
    u, vh = _identities(xp, x, m, m if is_complete else k), _identities(xp, x, n if is_complete else k, n)
    return u, xp.zeros((*x.shape[:-2], k), x.real.dtype), vh


@kernels.grad("svd")
def svd_grad(xp: Namespace, dout: Arrays, x: Array, *, k: int, outputs: Arrays) -> Gradients:
    u, vh = outputs[0][..., :k].conj(), outputs[2][..., :k, :].conj()
    du, dvh = dout[0][..., :k], dout[2][..., :k, :]
    row, column = outputs[1][..., None, :], outputs[1][..., :, None]
    left, right = adjoint(u) @ du, vh @ adjoint(dvh)
    of_u, of_v = left - adjoint(left), right - adjoint(right)
    inner = (_over(xp, of_u + of_v, row - column) + _over(xp, of_u - of_v, row + column)) / 2
    dx = u @ (inner + xp.eye(k, dtype=x.dtype) * dout[1][..., None, :]) @ vh
    if x.shape[-2] > k:
        dx += _over(xp, du - u @ left, row) @ vh
    if x.shape[-1] > k:
        dx += u @ _over(xp, dvh - adjoint(right) @ vh, column)
    return {"x": dx}


@rule("eigh")
def eigh_rule(x: Array) -> None:
    square_rule(x)


@kernels.op("eigh")
def eigh(xp: Namespace, x: Array) -> Arrays:
    return (
        tuple(xp.linalg.eigh(_mirrored(xp, x)))
        if x.size
        else (xp.zeros(x.shape[:-1], x.real.dtype), x.copy())
    )


@kernels.grad("eigh")
def eigh_grad(xp: Namespace, dout: Arrays, x: Array, *, outputs: Arrays) -> Gradients:
    w, v = outputs[0], outputs[1].conj()
    along = adjoint(v) @ dout[1]
    inner = _over(xp, along - adjoint(along), 2 * (w[..., None, :] - w[..., :, None]))
    return {"x": v @ (inner + xp.eye(x.shape[-1], dtype=x.dtype) * dout[0][..., None, :]) @ adjoint(v)}
