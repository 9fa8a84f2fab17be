"""Norms of any order, in float64. A zero gets no gradient, and the first of tied extremes gets it all."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Axes, Gradients, Shape
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import beats
from optest.backends.numba_backend._support.layout import along, as_rows, dense, folded, from_rows
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@helper
def _norm(row: Array, order: float) -> float:
    if math.isinf(order):
        extreme = 0.0 if order > 0 else math.inf
        for i in range(row.size):
            if beats(abs(row[i]), extreme, order > 0):
                extreme = abs(row[i])
        return extreme
    total = 0.0
    for i in range(row.size):
        size = np.float64(abs(row[i]))
        total += size * size if order == 2 else size if order == 1 or size == order == 0 else size**order
    if order == 0:
        return total
    return math.sqrt(total) if order == 2 else total ** (1 / order)


@helper
def _slopes(row: Array, norm: float, order: float, factor: float, out: Array) -> None:
    """Fill `out`, which may be the row itself, with the norm's derivatives times `factor`."""
    is_due = order != 0 and norm != 0
    for i in range(row.size):
        size, share = np.float64(abs(row[i])), 0.0
        if is_due and size != 0:
            if not math.isinf(order):
                share = 1 / norm if order == 2 else (size / norm) ** (order - 1) / size
            elif size == norm:
                share, is_due = 1 / size, False
        out[i] = row[i].conjugate() * (share * factor)


@kernels.op("vector_norm")
def vector_norm(x: Array, *, axes: Axes, shape: Shape, order: float) -> Array:
    out = np.empty(shape, x.real.dtype)
    _vector_norm(as_rows(x, *axes), order, out.ravel())
    return out


@threaded("rows", "out")
@compiled
def _vector_norm(rows: Array, order: float, out: Array) -> None:
    for row in range(out.size):
        out[row] = _norm(rows[row], order)


@kernels.grad("vector_norm")
def vector_norm_grad(dout: Array, x: Array, *, axes: Axes, order: float) -> Gradients:
    rows = as_rows(x, *axes)
    dx = np.empty_like(rows)
    _vector_norm_grad(dense(dout, np.float64).ravel(), rows, order, dx)
    return {"x": from_rows(dx, x.shape, *axes)}


@threaded("dout", "rows", "dx")
@compiled
def _vector_norm_grad(dout: Array, rows: Array, order: float, dx: Array) -> None:
    for row in range(dout.size):
        _slopes(rows[row], _norm(rows[row], order), order, dout[row], dx[row])


@kernels.op("normalize")
def normalize(x: Array, *, axes: Axes, order: float, eps: float) -> Array:
    return along(axes[0], _normalize, x, attrs=(order, float(eps)))


@threaded("rows", "out")
@compiled
def _normalize(rows: Array, order: float, eps: float, out: Array) -> None:
    for row in range(len(rows)):
        norm = _norm(rows[row], order)
        factor = 1 / (eps if norm < eps else norm)
        for i in range(rows.shape[1]):
            out[row, i] = rows[row, i] * factor


@kernels.grad("normalize")
def normalize_grad(dout: Array, x: Array, *, axes: Axes, order: float, eps: float) -> Gradients:
    return {"x": along(axes[0], _normalize_grad, dout, x, attrs=(order, float(eps)))}


@threaded("dout", "rows", "dx")
@compiled
def _normalize_grad(dout: Array, rows: Array, order: float, eps: float, dx: Array) -> None:
    for row in range(len(rows)):
        norm, inner = _norm(rows[row], order), 0.0
        for i in range(rows.shape[1]):
            inner += (dout[row, i] * rows[row, i]).real
        factor = 1 / (eps if norm < eps else norm)
        _slopes(rows[row], norm, order, 0.0 if norm < eps else -inner * factor * factor, dx[row])
        for i in range(rows.shape[1]):
            dx[row, i] += dout[row, i] * factor


def _stacked(points: Array, batch: Shape) -> Array:
    """As [sets, points, coordinates]."""
    return folded(dense(np.broadcast_to(points, (*batch, *points.shape[-2:]))), -2, -1)


@kernels.op("cdist")
def cdist(x: Array, y: Array, *, batch: Shape, order: float) -> Array:
    out = np.empty((*batch, x.shape[-2], y.shape[-2]), x.dtype)
    _cdist(_stacked(x, batch), _stacked(y, batch), order, np.empty(x.shape[-1]), folded(out, -2, -1))
    return out


@helper
def _distance(a: Array, b: Array, order: float, gaps: Array) -> float:
    for i in range(gaps.size):
        gaps[i] = np.float64(a[i]) - b[i]
    return _norm(gaps, order)


@compiled
def _cdist(x: Array, y: Array, order: float, gaps: Array, out: Array) -> None:
    for each in range(len(out)):
        for row in range(out.shape[1]):
            for column in range(out.shape[2]):
                out[each, row, column] = _distance(x[each, row], y[each, column], order, gaps)


@kernels.grad("cdist")
def cdist_grad(dout: Array, x: Array, y: Array, *, batch: Shape, order: float) -> Gradients:
    dx, dy = (np.zeros((*batch, *points.shape[-2:])) for points in (x, y))
    points, sums = (_stacked(x, batch), _stacked(y, batch)), (folded(dx, -2, -1), folded(dy, -2, -1))
    _cdist_grad(folded(dout, -2, -1), *points, order, np.empty(x.shape[-1]), *sums)
    return {"x": unbroadcast(dx, x.shape).astype(x.dtype), "y": unbroadcast(dy, y.shape).astype(y.dtype)}


@compiled
def _cdist_grad(dout: Array, x: Array, y: Array, order: float, gaps: Array, dx: Array, dy: Array) -> None:
    for each in range(len(dout)):
        for row in range(dout.shape[1]):
            for column in range(dout.shape[2]):
                distance = _distance(x[each, row], y[each, column], order, gaps)
                _slopes(gaps, distance, order, np.float64(dout[each, row, column]), gaps)
                for i in range(gaps.size):
                    dx[each, row, i] += gaps[i]
                    dy[each, column, i] -= gaps[i]
