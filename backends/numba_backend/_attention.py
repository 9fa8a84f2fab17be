import math

import numpy as np

from optest.backends._array_kernels.attention import Scoring
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._softmax import through_softmax
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import exponentiate
from optest.backends.numba_backend._support.layout import along, dense, folded
from optest.backends.numba_backend._support.simd import peak

kernels = Family()


def key_spans(queries: int, keys: int, scoring: Scoring) -> Array:
    """For each query, the first key that it sees and the one after its last."""
    places = np.arange(keys - queries, keys) if scoring.from_end else np.arange(queries)
    return np.add.outer(places, (-scoring.left, scoring.right + 1)).clip(0, keys)


@kernels.op("attention")
def attention(q: Array, k: Array, v: Array, mask: Array, *, scoring: Scoring) -> Array:
    return (_weights(q, k, mask, scoring) @ v).reshape(*q.shape[:3], v.shape[3])


def _by_key_head(array: Array, k: Array) -> Array:
    return array.reshape(*k.shape[:2], math.prod(array.shape[1:3]) // max(k.shape[1], 1), array.shape[3])


def _weights(q: Array, k: Array, mask: Array, scoring: Scoring) -> Array:
    weights = _by_key_head(q, k) @ k.mT
    if mask is None:
        bias = np.zeros((1, k.shape[2]), q.dtype)
    else:
        added = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
        bias = folded(dense(np.broadcast_to(added, (*q.shape[:3], k.shape[2])), q.dtype), -1)
    spans, powers = key_spans(q.shape[2], k.shape[2], scoring), np.empty(k.shape[2], q.dtype)
    _masked_softmax(folded(weights, -1), bias, spans, scoring.scale, scoring.cap, powers)
    return weights


@compiled
def _masked_softmax(
    scores: Array, bias: Array, spans: Array, scale: float, cap: float, powers: Array
) -> None:
    """In place. A query with no key gets zero weights, so that it spoils no other."""
    for row in range(scores.shape[0]):
        line, added, query = scores[row], bias[row % bias.shape[0]], row % spans.shape[0]
        first, stop, visible, factor = spans[query, 0], spans[query, 1], 0, scale
        if cap:
            factor = cap
            for key in range(first, stop):
                line[key] = math.tanh(line[key] * scale / cap)
        for key in range(line.size):
            hidden = added[key] == -math.inf or key < first or key >= stop
            line[key] = -math.inf if hidden else line[key] * factor + added[key]
            visible += not hidden
        share = 1 / exponentiate(line, peak(line), powers)
        for key in range(line.size):
            line[key] = powers[key] * share if visible else 0.0


@kernels.grad("attention")
def attention_grad(dout: Array, q: Array, k: Array, v: Array, mask: Array, *, scoring: Scoring) -> Gradients:
    weights, g, stacked = _weights(q, k, mask, scoring), _by_key_head(dout, k), _by_key_head(q, k)
    dscores = along(weights.ndim - 1, through_softmax, g @ v.mT, weights)
    if scoring.cap:
        _through_tanh((stacked @ k.mT).ravel(), scoring.scale / scoring.cap, dscores.ravel())
    dq, dk = dscores @ k * scoring.scale, dscores.mT @ stacked * scoring.scale
    return {"q": dq.reshape(q.shape), "k": dk, "v": weights.mT @ g}


@compiled
def _through_tanh(products: Array, factor: float, slopes: Array) -> None:
    for i in range(slopes.size):
        slopes[i] /= math.cosh(products[i] * factor) ** 2


@kernels.op("rope")
def rope(x: Array, cos: Array, sin: Array, positions: Array = None, *, pairs: tuple[slice, slice]) -> Array:
    rows, out = (
        np.arange(x.shape[2])[None] if positions is None else dense(positions, np.int64),
        np.empty_like(x),
    )
    _rotate(x, cos, sin, rows, pairs[1].start, pairs[1].step, out)
    return out


@compiled
def _rotate(x: Array, cos: Array, sin: Array, rows: Array, gap: int, step: int, out: Array) -> None:
    for sample in range(x.shape[0]):
        for head in range(x.shape[1]):
            for time in range(x.shape[2]):
                source, target = x[sample, head, time], out[sample, head, time]
                row = rows[sample % rows.shape[0], time]
                for i in range(cos.shape[1]):
                    a, b = source[i * step], source[i * step + gap]
                    target[i * step] = a * cos[row, i] - b * sin[row, i]
                    target[i * step + gap] = a * sin[row, i] + b * cos[row, i]


@kernels.grad("rope")
def rope_grad(
    dout: Array, x: Array, cos: Array, sin: Array, positions: Array = None, *, pairs: tuple[slice, slice]
) -> Gradients:
    return {"x": rope(dout, cos, -sin, positions, pairs=pairs)}
