import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._softmax import through_softmax
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import exponentiate
from optest.backends.numba_backend._support.layout import along, dense, folded
from optest.backends.numba_backend._support.simd import peak

kernels = Family()


@kernels.op("attention")
def attention(
    q: Array, k: Array, v: Array, mask: Array, *, causal: bool, scale: float, stacked: Shape
) -> Array:
    return (_weights(q, k, mask, causal, scale, stacked) @ v).reshape(*q.shape[:3], v.shape[3])


def _weights(q: Array, k: Array, mask: Array, causal: bool, scale: float, stacked: Shape) -> Array:
    weights = q.reshape(*stacked, q.shape[3]) @ k.mT
    if mask is None:
        bias = np.zeros((1, k.shape[2]), q.dtype)
    else:
        added = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
        bias = folded(dense(np.broadcast_to(added, (*q.shape[:3], k.shape[2])), q.dtype), -1)
    _masked_softmax(folded(weights, -1), bias, scale, bool(causal), q.shape[2], np.empty(k.shape[2], q.dtype))
    return weights


@compiled
def _masked_softmax(
    scores: Array, bias: Array, scale: float, causal: bool, queries: int, powers: Array
) -> None:
    """In place. A query with no key gets zero weights, so that it spoils no other."""
    for row in range(scores.shape[0]):
        line, added = scores[row], bias[row % bias.shape[0]]
        visible = 0
        for key in range(line.size):
            hidden = added[key] == -math.inf or (causal and key > row % queries)
            line[key] = -math.inf if hidden else line[key] * scale + added[key]
            visible += not hidden
        factor = 1 / exponentiate(line, peak(line), powers)
        for key in range(line.size):
            line[key] = powers[key] * factor if visible else 0.0


@kernels.grad("attention")
def attention_grad(
    dout: Array, q: Array, k: Array, v: Array, mask: Array, *, causal: bool, scale: float, stacked: Shape
) -> Gradients:
    weights, g = _weights(q, k, mask, causal, scale, stacked), dout.reshape(*stacked, v.shape[3])
    dscores = along(weights.ndim - 1, through_softmax, g @ v.mT, weights)
    dq, dk = dscores @ k * scale, dscores.mT @ q.reshape(*stacked, q.shape[3]) * scale
    return {"q": dq.reshape(q.shape), "k": dk, "v": weights.mT @ g}


@kernels.op("rope")
def rope(x: Array, cos: Array, sin: Array, *, pairs: tuple[slice, slice]) -> Array:
    out = np.empty_like(x)
    _rotate(folded(x, 2, 3), cos, sin, pairs[1].start, pairs[1].step, folded(out, 2, 3))
    return out


@compiled
def _rotate(x: Array, cos: Array, sin: Array, gap: int, step: int, out: Array) -> None:
    for head in range(x.shape[0]):
        for time in range(x.shape[1]):
            for i in range(cos.shape[1]):
                a, b = x[head, time, i * step], x[head, time, i * step + gap]
                out[head, time, i * step] = a * cos[time, i] - b * sin[time, i]
                out[head, time, i * step + gap] = a * sin[time, i] + b * cos[time, i]


@kernels.grad("rope")
def rope_grad(dout: Array, x: Array, cos: Array, sin: Array, *, pairs: tuple[slice, slice]) -> Gradients:
    return {"x": rope(dout, cos, -sin, pairs=pairs)}
