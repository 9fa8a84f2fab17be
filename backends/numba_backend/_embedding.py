import math

import numpy as np

from optest import Ragged, RowSparse
from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import beats, dot
from optest.backends.numba_backend._support.layout import bits, dense, folded, indices, offsets, or_full
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("embedding", raw=True)
def embedding(
    x: Array, weight: Array, *, padding_idx: int, max_norm: float | None, norm_type: float
) -> Array:
    if max_norm:
        embedding_renorm(x, weight, max_norm=max_norm, norm_type=norm_type)
    out = np.empty((*x.shape, weight.shape[1]), weight.dtype)
    _look_up(indices(x), dense(bits(weight)), padding_idx, bits(folded(out, -1)))
    return out


@threaded("ids", "out")
@compiled
def _look_up(ids: Array, table: Array, padding: int, out: Array) -> None:
    for i in range(ids.size):
        row = table[ids[i]]
        for j in range(out.shape[1]):
            out[i, j] = row[j]
        if ids[i] == padding:
            for j in range(out.shape[1]):
                out[i, j] = 0


@kernels.grad("embedding", raw=True)
def embedding_grad(
    dout: Array, x: Array, weight: Array, *, padding_idx: int, sparse: bool, scale_grad_by_freq: bool
) -> Gradients:
    ids, values = indices(x), folded(dense(dout), -1)
    shares = _shares(ids, len(weight), scale_grad_by_freq)
    shares[ids == padding_idx] = 0
    total = np.zeros(values.shape if sparse else weight.shape, values.dtype)
    places = np.arange(ids.size) if sparse else ids
    _add_rows(places, shares.astype(values.dtype), values, np.arange(len(total)), total)
    return {"weight": RowSparse(ids.copy(), total, weight.shape) if sparse else total}


def _shares(ids: Array, rows: int, by_frequency: bool) -> Array:
    """The factor on each id's cotangent."""
    return 1 / np.bincount(ids, minlength=rows)[ids] if by_frequency else np.ones(ids.size)


@threaded("row_ids", "total")
@compiled
def _add_rows(ids: Array, shares: Array, values: Array, row_ids: Array, total: Array) -> None:
    """Every thread reads all the ids, and adds those of its own rows. So the order of a sum is fixed."""
    for i in range(ids.size):
        row, share = ids[i] - row_ids[0], shares[i]
        if share != 0 and 0 <= row < row_ids.size:
            for j in range(values.shape[1]):
                total[row, j] += share * values[i, j]


@kernels.op("embedding_renorm_", raw=True)
def embedding_renorm(x: Array, weight: Array, *, max_norm: float, norm_type: float) -> Array:
    if x.size and weight.size:
        ids = np.unique(indices(x) % len(weight))
        wide = np.complex128 if is_complex(weight) else np.float64
        rows, changed = dense(weight[ids], wide), np.zeros(ids.size, bool)
        _shorten(rows, float(max_norm), float(norm_type), changed)
        weight[ids[changed]] = rows[changed]
    return weight


@compiled
def _shorten(rows: Array, max_norm: float, order: float, changed: Array) -> None:
    for i in range(rows.shape[0]):
        norm = _norm(rows[i], order)
        changed[i] = norm > max_norm
        for j in range(rows.shape[1]):
            rows[i, j] *= max_norm / (norm + 1e-7)


@helper
def _norm(row: Array, order: float) -> float:
    norm = math.inf if order == -math.inf else 0.0
    for value in row:
        if order == 0:
            norm += value != 0
        elif math.isfinite(order):
            norm += abs(value) ** order
        else:
            norm = np.maximum(norm, abs(value)) if order > 0 else np.minimum(norm, abs(value))
    return norm ** (1 / order) if math.isfinite(order) and order != 0 else norm


@kernels.op("embedding_bag")
def embedding_bag(x: Ragged, weight: Array, factors: Array = None, *, mode: str) -> Array:
    ids, out = indices(x.data), np.zeros((len(x.lengths), weight.shape[1]), weight.dtype)
    if mode == "max":
        _bag_maxima(ids, offsets(x.lengths), weight, out, np.empty(out.shape, np.int64))
    else:
        _bag_sums(ids, offsets(x.lengths), or_full(factors, ids.size, 1, weight), weight, mode == "mean", out)
    return out


@compiled
def _bag_sums(ids: Array, bounds: Array, factors: Array, table: Array, average: bool, out: Array) -> None:
    for bag in range(out.shape[0]):
        for i in range(bounds[bag], bounds[bag + 1]):
            for j in range(out.shape[1]):
                out[bag, j] += factors[i] * table[ids[i], j]
        if average:
            for j in range(out.shape[1]):
                out[bag, j] /= max(bounds[bag + 1] - bounds[bag], 1)


@compiled
def _bag_maxima(ids: Array, bounds: Array, table: Array, out: Array, winners: Array) -> None:
    for bag in range(out.shape[0]):
        for i in range(bounds[bag], bounds[bag + 1]):
            for j in range(out.shape[1]):
                if i == bounds[bag] or beats(table[ids[i], j], out[bag, j], True):
                    out[bag, j], winners[bag, j] = table[ids[i], j], i


@kernels.grad("embedding_bag")
def embedding_bag_grad(
    dout: Array, x: Ragged, weight: Array, factors: Array = None, *, mode: str, scale_grad_by_freq: bool
) -> Gradients:
    ids, lengths = indices(x.data), np.array(x.lengths, np.int64)
    bags = np.arange(lengths.size).repeat(lengths)
    shares, values = _shares(ids, len(weight), scale_grad_by_freq), dout[bags]
    if mode == "mean":
        shares /= lengths[bags]
    elif mode == "max":
        winners = np.empty(dout.shape, np.int64)
        _bag_maxima(ids, offsets(x.lengths), weight, np.empty_like(dout), winners)
        values[winners[bags] != np.arange(ids.size)[:, None]] = 0
    total, gradients = np.zeros_like(weight), {}
    if factors is not None:
        shares *= factors
        gradients["per_sample_weights"] = np.empty_like(factors)
        _row_products(ids, weight, values, gradients["per_sample_weights"])
    _add_rows(ids, shares.astype(values.dtype), values, np.arange(len(total)), total)
    return gradients | {"weight": total}


@compiled
def _row_products(ids: Array, table: Array, values: Array, out: Array) -> None:
    for i in range(ids.size):
        out[i] = dot(table[ids[i]], values[i])
