"""Attention takes a block of queries at a time, with only the keys that some query of the block sees."""

import math
from collections.abc import Iterator

import numpy as np

from optest.backends._array_kernels.attention import Scoring
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._softmax import through_softmax
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import exponentiate
from optest.backends.numba_backend._support.layout import along, dense, folded
from optest.backends.numba_backend._support.simd import peak
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()

_QUERIES_AT_ONCE = 64  # Fewer would skip more hidden keys, but BLAS packs the keys again for each block.


def key_spans(queries: int, keys: int, scoring: Scoring) -> Array:
    """For each query, the first key that it sees and the one after its last."""
    places = np.arange(keys - queries, keys) if scoring.from_end else np.arange(queries)
    return np.add.outer(places, (-scoring.left, scoring.right + 1)).clip(0, keys)


@kernels.op("attention")
def attention(q: Array, k: Array, v: Array, mask: Array, *, scoring: Scoring) -> Array:
    out = np.empty((*q.shape[:3], v.shape[3]), q.dtype)
    for rows, keys, weights in _blocks(q, k, mask, scoring):
        out[:, :, rows] = (weights @ v[:, :, keys]).reshape(out[:, :, rows].shape)
    return out


def _by_key_head(array: Array, k: Array) -> Array:
    return array.reshape(*k.shape[:2], math.prod(array.shape[1:3]) // max(k.shape[1], 1), array.shape[3])


def _blocks(q: Array, k: Array, mask: Array, scoring: Scoring) -> Iterator[tuple[slice, slice, Array]]:
    """Some queries, the keys that they see, and their weights on those. The next block overwrites them."""
    spans, whole = key_spans(q.shape[2], k.shape[2], scoring), (*q.shape[:3], k.shape[2])
    space = np.empty(math.prod(q.shape[:2]) * min(q.shape[2], _QUERIES_AT_ONCE) * k.shape[2], q.dtype)
    if mask is not None and mask.dtype == bool:
        mask = np.where(mask, q.dtype.type(0), q.dtype.type(-np.inf))
    for start in range(0, len(spans), _QUERIES_AT_ONCE):
        rows = slice(start, start + _QUERIES_AT_ONCE)
        keys = slice(spans[rows][0, 0], spans[rows][-1, 1])
        stacked, count = _by_key_head(q[:, :, rows], k), keys.stop - keys.start
        shape = (*stacked.shape[:3], count)
        weights = np.matmul(stacked, k[:, :, keys].mT, out=space[: math.prod(shape)].reshape(shape))
        if mask is None:
            bias = np.zeros((1, count), q.dtype)
        else:
            bias = folded(dense(np.broadcast_to(mask, whole)[:, :, rows, keys], q.dtype), -1)
        own_spans, powers = spans[rows] - keys.start, np.empty(count, q.dtype)
        _masked_softmax(folded(weights, -1), bias, own_spans, scoring.scale, scoring.cap, powers)
        yield rows, keys, weights


@compiled
def _masked_softmax(
    scores: Array, bias: Array, spans: Array, scale: float, cap: float, powers: Array
) -> None:
    """In place. A query with no key gets zero weights, so that it spoils no other."""
    real = scores.dtype.type  # A float64 among float32 would halve the lanes.
    factor, hidden = real(cap if cap else scale), real(-math.inf)
    for row in range(scores.shape[0]):
        line, added, query = scores[row], bias[row % bias.shape[0]], row % spans.shape[0]
        first, stop = spans[query, 0], spans[query, 1]
        if cap:
            for key in range(first, stop):
                line[key] = math.tanh(line[key] * scale / cap)
        for key in range(line.size):
            line[key] = hidden if added[key] == hidden else line[key] * factor + added[key]
        _hide(line[:first])
        _hide(line[stop:])
        top = peak(line)
        total = exponentiate(line, real(0) if top == hidden else top, powers)
        share = real(1 / total if total != 0 else 0.0)
        for key in range(line.size):
            line[key] = powers[key] * share


@helper
def _hide(scores: Array) -> None:
    for key in range(scores.size):
        scores[key] = -math.inf


@kernels.grad("attention")
def attention_grad(dout: Array, q: Array, k: Array, v: Array, mask: Array, *, scoring: Scoring) -> Gradients:
    dq, dk, dv = np.empty_like(q), np.zeros_like(k), np.zeros_like(v)
    for rows, keys, weights in _blocks(q, k, mask, scoring):
        g, stacked = _by_key_head(dout[:, :, rows], k), _by_key_head(q[:, :, rows], k)
        dscores = along(3, through_softmax, g @ v[:, :, keys].mT, weights)
        if scoring.cap:
            _through_tanh((stacked @ k[:, :, keys].mT).ravel(), scoring.scale / scoring.cap, dscores.ravel())
        dq[:, :, rows] = (dscores @ k[:, :, keys]).reshape(dq[:, :, rows].shape)
        dk[:, :, keys] += dscores.mT @ stacked
        dv[:, :, keys] += weights.mT @ g
    dq *= scoring.scale
    dk *= scoring.scale
    return {"q": dq, "k": dk, "v": dv}


@compiled
def _through_tanh(products: Array, factor: float, slopes: Array) -> None:
    for i in range(slopes.size):
        slopes[i] /= math.cosh(products[i] * factor) ** 2


@kernels.op("rope")
def rope(x: Array, cos: Array, sin: Array, positions: Array = None, *, pairs: tuple[slice, slice]) -> Array:
    (batch, heads, length, _), out = x.shape, np.empty_like(x)
    rows = np.arange(length)[None] if positions is None else dense(positions, np.int64)
    owners = np.arange(batch).repeat(heads) % len(rows)
    _rotate(folded(x, 2, 3), owners, rows, cos, sin, pairs[0].step == 2, folded(out, 2, 3))
    return out


@threaded("x", "owners", "out")
@compiled
def _rotate(
    x: Array, owners: Array, rows: Array, cos: Array, sin: Array, interleaved: bool, out: Array
) -> None:
    """`owners` has each head's row of `rows`. Each pairing has a loop, as only a fixed step vectorises."""
    half = cos.shape[1]
    for head in range(x.shape[0]):
        for time in range(x.shape[1]):
            source, target, row = x[head, time], out[head, time], rows[owners[head], time]
            if interleaved:
                for i in range(half):
                    a, b, c, s = source[2 * i], source[2 * i + 1], cos[row, i], sin[row, i]
                    target[2 * i], target[2 * i + 1] = a * c - b * s, a * s + b * c
            else:
                late_source, late_target = source[half:], target[half:]
                for i in range(half):
                    a, b, c, s = source[i], late_source[i], cos[row, i], sin[row, i]
                    target[i], late_target[i] = a * c - b * s, a * s + b * c


@kernels.grad("rope")
def rope_grad(
    dout: Array, x: Array, cos: Array, sin: Array, positions: Array = None, *, pairs: tuple[slice, slice]
) -> Gradients:
    return {"x": rope(dout, cos, -sin, positions, pairs=pairs)}
