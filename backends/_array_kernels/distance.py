"""Norms of any order. A zero gets no gradient, and tied extremes share theirs evenly."""

import math

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.complexes import sign
from optest.backends._array_kernels._support.formulas import unbroadcast
from optest.backends._array_kernels.reduction import Axis, inexact_rule
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, require, rule
from optest.backends._types import Array, Axes, Gradients, Shape

kernels = Family()


def _norm(xp: Namespace, x: Array, axes: Axes, order: float) -> Array:
    """With the axes kept."""
    sizes = xp.abs(x)
    if order == 0:
        return (sizes != 0).sum(axes, keepdims=True).astype(sizes.dtype)
    if order == 1 or not x.size:
        return sizes.sum(axes, keepdims=True)
    extreme = sizes.max(axes, keepdims=True) if order > 0 else sizes.min(axes, keepdims=True)
    if math.isinf(order):
        return extreme
    # In units of the element that counts most, no power leaves the range.
    unit = xp.where((extreme > 0) & (extreme < math.inf), extreme, 1)
    return unit * ((sizes / unit) ** order).sum(axes, keepdims=True) ** (1 / order)


def _slopes(xp: Namespace, x: Array, norm: Array, axes: Axes, order: float) -> Array:
    """The norm's derivative by each element."""
    if order == 0:
        return xp.zeros(x.shape, x.dtype)
    sizes = xp.abs(x)
    if math.isinf(order):
        hits = (sizes == norm).astype(sizes.dtype)
        shares = hits / hits.sum(axes, keepdims=True)
    else:
        shares = (sizes / norm) ** (order - 1)
    return xp.where((sizes == 0) | (norm == 0), 0, sign(xp, x).conj() * shares)


@rule("vector_norm")
def vector_norm_rule(x: Array, *, axis: Axis, keepdims: bool, ord: float) -> Plan:
    plan = inexact_rule(x, axis=axis, keepdims=keepdims)
    require(not math.isnan(ord), "the order of a norm must not be NaN")
    require(plan["count"] or 0 <= ord < math.inf, f"nothing has no norm of order {ord}")
    return plan | {"order": float(ord)}


@kernels.op("vector_norm")
def vector_norm(xp: Namespace, x: Array, *, axes: Axes, shape: Shape, order: float) -> Array:
    return _norm(xp, x, axes, order).reshape(shape)


@kernels.grad("vector_norm")
def vector_norm_grad(
    xp: Namespace, dout: Array, x: Array, *, axes: Axes, kept: Shape, order: float
) -> Gradients:
    return {"x": dout.reshape(kept) * _slopes(xp, x, _norm(xp, x, axes, order), axes, order)}


@rule("normalize")
def normalize_rule(x: Array, *, p: float, axis: int, eps: float) -> Plan:
    return vector_norm_rule(x, axis=axis, keepdims=True, ord=p)


@kernels.op("normalize")
def normalize(xp: Namespace, x: Array, *, axes: Axes, order: float, eps: float) -> Array:
    norm = _norm(xp, x, axes, order)
    return x * (1 / xp.where(norm < eps, eps, norm))


@kernels.grad("normalize")
def normalize_grad(
    xp: Namespace, dout: Array, x: Array, *, axes: Axes, order: float, eps: float
) -> Gradients:
    norm = _norm(xp, x, axes, order)
    along = (dout * x).real.sum(axes, keepdims=True) / norm
    across = (dout - along * _slopes(xp, x, norm, axes, order)) / norm
    return {"x": xp.where(norm < eps, dout / eps, across)}


@rule("cdist")
def cdist_rule(x: Array, y: Array, *, p: float) -> Plan:
    floating(x=x, y=y)
    require(min(x.ndim, y.ndim) >= 2, f"x and y must hold rows, but have shapes {x.shape} and {y.shape}")
    require(x.shape[-1] == y.shape[-1], f"the rows of x and y differ in length: {x.shape} and {y.shape}")
    require(p >= 0, f"p must be 0 or more, not {p}")
    return {"batch": np.broadcast_shapes(x.shape[:-2], y.shape[:-2]), "order": float(p)}


@kernels.op("cdist")
def cdist(xp: Namespace, x: Array, y: Array, *, order: float) -> Array:
    return _norm(xp, _gaps(x, y), (-1,), order)[..., 0]


@kernels.grad("cdist")
def cdist_grad(xp: Namespace, dout: Array, x: Array, y: Array, *, order: float) -> Gradients:
    gaps = _gaps(x, y)
    pulls = dout[..., None] * _slopes(xp, gaps, _norm(xp, gaps, (-1,), order), (-1,), order)
    return {"x": unbroadcast(pulls.sum(-2), x.shape), "y": unbroadcast(-pulls.sum(-3), y.shape)}


def _gaps(x: Array, y: Array) -> Array:
    return x[..., None, :] - y[..., None, :, :]
