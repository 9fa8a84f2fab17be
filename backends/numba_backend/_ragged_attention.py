"""Both ops are one loop: each query takes a span of a list of slots, and reads no other key or value."""

import math

import numpy as np

from optest import Ragged
from optest.backends._array_kernels.attention import Scoring
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._attention import key_spans
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import clear, dot, exponentiate
from optest.backends.numba_backend._support.layout import dense, folded, indices, offsets
from optest.backends.numba_backend._support.simd import peak
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("varlen_attention")
def varlen_attention(q: Ragged, k: Ragged, v: Ragged, *, scoring: Scoring) -> Ragged:
    slots = np.arange(len(k.data))
    return Ragged(_attended(q.data, k.data, v.data, slots, _spans(q, k, scoring), scoring), q.lengths)


@kernels.op("paged_attention")
def paged_attention(
    q: Array, k_cache: Array, v_cache: Array, block_table: Array, lengths: Array, *, scoring: Scoring
) -> Array:
    bounds = offsets(indices(lengths))
    slots, spans = np.empty(bounds[-1], np.int64), np.stack([bounds[:-1], bounds[1:]], 1)
    _find_slots(dense(block_table, np.int64), bounds, k_cache.shape[1], slots)
    return _attended(q, folded(k_cache, 2, 3), folded(v_cache, 2, 3), slots, spans, scoring)


@compiled
def _find_slots(table: Array, bounds: Array, page_size: int, slots: Array) -> None:
    for row in range(table.shape[0]):
        for token in range(bounds[row + 1] - bounds[row]):
            slots[bounds[row] + token] = table[row, token // page_size] * page_size + token % page_size


def _spans(q: Ragged, k: Ragged, scoring: Scoring) -> Array:
    sequences = zip(offsets(k.lengths), q.lengths, k.lengths, strict=False)
    spans = [start + key_spans(queries, keys, scoring) for start, queries, keys in sequences]
    return np.concatenate([np.empty((0, 2), np.int64), *spans])


def _scratch(spans: Array, rows: int) -> Array:
    return np.empty((rows, np.diff(spans).max(initial=0)))


def _attended(q: Array, k: Array, v: Array, slots: Array, spans: Array, scoring: Scoring) -> Array:
    out = np.empty((*q.shape[:2], v.shape[2]), q.dtype)
    _attend(q, k, v, slots, spans, scoring.scale, scoring.cap, _scratch(spans, 2), np.empty(v.shape[2]), out)
    return out


@helper
def _weigh(
    query: Array, k: Array, head: int, slots: Array, scale: float, cap: float, scores: Array, weights: Array
) -> None:
    for j in range(slots.size):
        score = dot(query, k[slots[j], head]) * scale
        scores[j] = cap * math.tanh(score / cap) if cap else score
    mass = exponentiate(scores[: slots.size], peak(scores[: slots.size]), weights[: slots.size])
    for j in range(slots.size):
        weights[j] /= mass


@helper
def _add_multiple(factor: float, row: Array, total: Array) -> None:
    for i in range(row.size):
        total[i] += factor * row[i]


@threaded("q", "spans", "out", own=("scratch", "total"))
@compiled
def _attend(
    q: Array,
    k: Array,
    v: Array,
    slots: Array,
    spans: Array,
    scale: float,
    cap: float,
    scratch: Array,
    total: Array,
    out: Array,
) -> None:
    for row in range(q.shape[0]):
        seen, weights = slots[spans[row, 0] : spans[row, 1]], scratch[1]
        for head in range(q.shape[1]):
            shared = head * k.shape[1] // q.shape[1]
            _weigh(q[row, head], k, shared, seen, scale, cap, scratch[0], weights)
            clear(total)
            for j in range(seen.size):
                _add_multiple(weights[j], v[seen[j], shared], total)
            for i in range(total.size):
                out[row, head, i] = total[i]


@kernels.grad("varlen_attention")
def varlen_attention_grad(dout: Ragged, q: Ragged, k: Ragged, v: Ragged, *, scoring: Scoring) -> Gradients:
    inputs, spans = {"q": q, "k": k, "v": v}, _spans(q, k, scoring)
    sums = {name: np.zeros(x.data.shape) for name, x in inputs.items()}
    operands = dout.data, q.data, k.data, v.data, np.arange(len(k.data)), spans
    _attend_grad(*operands, scoring.scale, scoring.cap, _scratch(spans, 3), *sums.values())
    return {name: Ragged(sums[name].astype(x.data.dtype), x.lengths) for name, x in inputs.items()}


@compiled
def _attend_grad(
    dout: Array,
    q: Array,
    k: Array,
    v: Array,
    slots: Array,
    spans: Array,
    scale: float,
    cap: float,
    scratch: Array,
    dq: Array,
    dk: Array,
    dv: Array,
) -> None:
    scores, weights, dweights = scratch[0], scratch[1], scratch[2]
    for row in range(q.shape[0]):
        seen = slots[spans[row, 0] : spans[row, 1]]
        for head in range(q.shape[1]):
            shared, average = head * k.shape[1] // q.shape[1], 0.0
            _weigh(q[row, head], k, shared, seen, scale, cap, scores, weights)
            for j in range(seen.size):
                dweights[j] = dot(dout[row, head], v[seen[j], shared])
                average += weights[j] * dweights[j]
            for j in range(seen.size):
                slope = scale * (1 - (scores[j] / cap) ** 2) if cap else scale
                dproduct = weights[j] * (dweights[j] - average) * slope
                _add_multiple(dproduct, k[seen[j], shared], dq[row, head])
                _add_multiple(dproduct, q[row, head], dk[seen[j], shared])
                _add_multiple(weights[j], dout[row, head], dv[seen[j], shared])
