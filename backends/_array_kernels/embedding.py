import math

from optest import RowSparse
from optest.backends._arguments.embedding import NO_PADDING
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels.shared import Gradients, summed_at, summed_rows
from optest.backends._families import Family
from optest.backends._precision import Array, widen

kernels = Family()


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
    table = summed_rows(xp, len(weight), ids, values)
    if by_frequency:
        counts = summed_at(xp, len(weight), ids, xp.ones(ids.size, xp.int32))
        table /= xp.maximum(counts, 1).astype(table.dtype)[:, None]
    return table


@kernels.op("embedding_renorm_", raw=True)
def embedding_renorm(xp: Namespace, x: Array, weight: Array, *, max_norm: float, norm_type: float) -> Array:
    if x.size and weight.size:
        ids = xp.unique(x.ravel() % len(weight))
        rows = widen(weight[ids]).astype(xp.float64)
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
