import math

import numpy as np

from optest import Ragged, RowSparse
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.segments import (
    counted_at,
    extreme_at,
    extreme_shares,
    places_along,
    summed_along,
)
from optest.backends._families import Family
from optest.backends._precision import is_complex, widen
from optest.backends._rules import (
    Plan,
    floating,
    has_rank,
    has_shape,
    in_range,
    index_dtype,
    inexact,
    one_of,
    ragged,
    require,
    rule,
)
from optest.backends._types import Array, Gradients

kernels = Family()

NO_PADDING = -1  # Equal to no valid id.


@rule("embedding")
def embedding_rule(
    x: Array,
    weight: Array,
    *,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    sparse: bool,
    scale_grad_by_freq: bool,
) -> Plan:
    rows = _table_rows(x, weight)
    require(not (sparse and scale_grad_by_freq), "a sparse gradient cannot be scaled by frequency")
    in_range("x", x, 0, rows)
    if padding_idx is None:
        return {"padding_idx": NO_PADDING}
    require(-rows <= padding_idx < rows, f"padding_idx {padding_idx} is outside a table of {rows} rows")
    return {"padding_idx": padding_idx % rows}


@kernels.op("embedding", raw=True)
def embedding(
    xp: Namespace, x: Array, weight: Array, *, padding_idx: int, max_norm: float | None, norm_type: float
) -> Array:
    if max_norm:
        embedding_renorm(xp, x, weight, max_norm=max_norm, norm_type=norm_type)
    ids = x.ravel()
    out = weight[ids]
    if padding_idx != NO_PADDING:
        out[ids == padding_idx] = 0
    return out.reshape(*x.shape, weight.shape[1])


@kernels.grad("embedding", raw=True, unordered=True)
def embedding_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    weight: Array,
    *,
    padding_idx: int,
    sparse: bool,
    scale_grad_by_freq: bool,
) -> Gradients:
    ids, values = x.ravel(), widen(dout).reshape(x.size, weight.shape[1])
    if sparse:
        return {
            "weight": RowSparse(ids.copy(), xp.where((ids == padding_idx)[:, None], 0, values), weight.shape)
        }
    table = _table_gradient(xp, weight, ids, values, scale_grad_by_freq)
    if padding_idx != NO_PADDING:
        table[padding_idx] = 0
    return {"weight": table}


def _table_gradient(xp: Namespace, weight: Array, ids: Array, values: Array, by_frequency: bool) -> Array:
    table = summed_along(xp, len(weight), ids, values)
    if by_frequency:
        counts = counted_at(xp, len(weight), ids)
        table /= xp.maximum(counts, 1).astype(table.dtype)[:, None]
    return table


@rule("embedding_renorm_")
def embedding_renorm_rule(x: Array, weight: Array, *, max_norm: float, norm_type: float) -> None:
    rows = _table_rows(x, weight)
    in_range("x", x, -rows, rows)


@kernels.op("embedding_renorm_", raw=True)
def embedding_renorm(xp: Namespace, x: Array, weight: Array, *, max_norm: float, norm_type: float) -> Array:
    if x.size and weight.size:
        ids = xp.unique(x.ravel() % len(weight))
        rows = widen(weight[ids]).astype(xp.complex128 if is_complex(weight) else xp.float64)
        norms = _row_norms(xp, xp.abs(rows), norm_type)
        long = norms > max_norm
        weight[ids[long]] = (rows[long] * (max_norm / (norms[long] + 1e-7))[:, None]).astype(weight.dtype)
    return weight


def _row_norms(xp: Namespace, sizes: Array, order: float) -> Array:
    if math.isinf(order):
        return sizes.max(1) if order > 0 else sizes.min(1)
    if order == 0:
        return (sizes != 0).sum(1, dtype=sizes.dtype)
    return (sizes**order).sum(1) ** (1 / order)


@rule("embedding_bag")
def embedding_bag_rule(
    x: Ragged, weight: Array, per_sample_weights: Array = None, *, mode: str, scale_grad_by_freq: bool
) -> None:
    ragged(x=x)
    floating(weight=weight, per_sample_weights=per_sample_weights)
    rows = _table_rows(x.data, weight)
    has_rank(1, x=x.data)
    one_of("mode", mode, "sum", "mean", "max")
    require(not (mode == "max" and scale_grad_by_freq), "a maximum cannot be scaled by frequency")
    require(per_sample_weights is None or mode == "sum", "only a sum takes per_sample_weights")
    has_shape(x.data.shape, per_sample_weights=per_sample_weights)
    in_range("x", x.data, 0, rows)


@kernels.op("embedding_bag", unordered=True)
def embedding_bag(xp: Namespace, x: Ragged, weight: Array, factors: Array = None, *, mode: str) -> Array:
    bags, rows = _bags(xp, x), weight[x.data]
    if factors is not None:
        rows *= factors[:, None]
    if mode == "max":
        return _bag_maxima(xp, x, bags, rows)[0]
    totals = summed_along(xp, len(x.lengths), bags, rows)
    return totals / _bag_sizes(xp, x, weight) if mode == "mean" else totals


@kernels.grad("embedding_bag", unordered=True)
def embedding_bag_grad(
    xp: Namespace,
    dout: Array,
    x: Ragged,
    weight: Array,
    factors: Array = None,
    *,
    mode: str,
    scale_grad_by_freq: bool,
) -> Gradients:
    bags, gradients = _bags(xp, x), {}
    values = (dout / _bag_sizes(xp, x, weight) if mode == "mean" else dout)[bags]
    if mode == "max":
        rows = weight[x.data]
        maxima, places = _bag_maxima(xp, x, bags, rows)
        values *= extreme_shares(xp, maxima.ravel(), places, rows.ravel()).reshape(rows.shape)
    if factors is not None:
        gradients["per_sample_weights"] = (values * weight[x.data]).sum(1)
        values *= factors[:, None]
    return gradients | {"weight": _table_gradient(xp, weight, x.data, values, scale_grad_by_freq)}


def _table_rows(x: Array, weight: Array) -> int:
    index_dtype(x=x)
    inexact(weight=weight)
    has_rank(2, weight=weight)
    return weight.shape[0]


def _bags(xp: Namespace, x: Ragged) -> Array:
    """The bag that each id is in."""
    return xp.asarray(np.cumsum(x.lengths, dtype=np.int64)).searchsorted(xp.arange(x.data.size), "right")


def _bag_sizes(xp: Namespace, x: Ragged, weight: Array) -> Array:
    return xp.asarray(np.maximum(x.lengths, 1).astype(weight.dtype))[:, None]


def _bag_maxima(xp: Namespace, x: Ragged, bags: Array, rows: Array) -> tuple[Array, Array]:
    shape = len(x.lengths), rows.shape[1]
    places = places_along(xp, shape, bags, 0)
    return extreme_at(xp, xp.maximum, math.prod(shape), places, rows.ravel()).reshape(shape), places
