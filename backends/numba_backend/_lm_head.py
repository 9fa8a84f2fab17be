"""The head's products go to BLAS, a block of tokens at a time. Backward reuses those of the last block."""

import math

import numpy as np

from optest import Saved
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import clear, exponentiate, sum_about
from optest.backends.numba_backend._support.layout import dense, indices, or_full
from optest.backends.numba_backend._support.simd import peak
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()

_LOGITS_AT_ONCE = 1 << 24
_IGNORED = -1


def _blocks(x: Array, weight: Array) -> list[slice]:
    """With no tokens there is still one."""
    step = max(_LOGITS_AT_ONCE // len(weight), 1)
    return [slice(start, start + step) for start in range(0, max(len(x), 1), step)]


def _labels(target: Array, ignore_index: int) -> tuple[Array, int]:
    """With the number that count."""
    is_kept = target != ignore_index
    return indices(np.where(is_kept, target, _IGNORED)), int(is_kept.sum())


@kernels.op("linear_cross_entropy")
def linear_cross_entropy(
    x: Array,
    weight: Array,
    target: Array,
    bias: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    softcap: float | None,
    reduction: str,
) -> Saved:
    (labels, count), losses = _labels(target, ignore_index), np.zeros(len(x))
    bias, options = or_full(bias, len(weight), 0, x), (float(label_smoothing), float(softcap or 0))
    for rows in _blocks(x, weight):
        products = x[rows] @ weight.T
        _losses(products, labels[rows], bias, *options, np.empty((2, len(bias)), x.dtype), losses[rows])
    if reduction != "none":
        losses = losses.sum() / count if reduction == "mean" else losses.sum()
    return Saved(losses.astype(x.dtype), products)


@helper
def _finish(products: Array, bias: Array, cap: float, logits: Array) -> None:
    """A cap of 0 stands for none."""
    for i in range(bias.size):
        logits[i] = cap * math.tanh((products[i] + bias[i]) / cap) if cap else products[i] + bias[i]


@threaded("products", "labels", "losses", own=["scratch"])
@compiled
def _losses(
    products: Array, labels: Array, bias: Array, smoothing: float, cap: float, scratch: Array, losses: Array
) -> None:
    logits, powers = scratch[0], scratch[1]
    for row in range(labels.size):
        if labels[row] != _IGNORED:
            _finish(products[row], bias, cap, logits)
            top = peak(logits)
            wanted = (1 - smoothing) * (logits[labels[row]] - top)
            if smoothing:
                wanted += smoothing * sum_about(logits, np.float64(top)) / logits.size
            losses[row] = math.log(exponentiate(logits, top, powers)) - wanted


@kernels.grad("linear_cross_entropy")
def linear_cross_entropy_grad(
    dout: Array,
    x: Array,
    weight: Array,
    target: Array,
    bias: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    softcap: float | None,
    reduction: str,
    saved: Array,
) -> Gradients:
    labels, count = _labels(target, ignore_index)
    bias, options = or_full(bias, len(weight), 0, x), (float(label_smoothing), float(softcap or 0))
    g = dense(np.broadcast_to(dout / count if reduction == "mean" else dout, labels.shape))
    dx, dbias = np.empty_like(x), np.zeros(len(weight))

    def dweight_of(rows: slice, products: Array) -> Array:
        """Fills in the block's part of dx and dbias too."""
        dlogits, sums = np.empty_like(products), np.zeros(len(weight))
        _to_cotangents(products, g[rows], labels[rows], bias, *options, np.empty_like(bias), dlogits, sums)
        np.matmul(dlogits, weight, out=dx[rows])
        np.add(dbias, sums, out=dbias)
        return dlogits.T @ x[rows]

    *earlier, last = _blocks(x, weight)
    dweight = dweight_of(last, saved)
    for rows in earlier:
        dweight += dweight_of(rows, x[rows] @ weight.T)
    return {"x": dx, "weight": dweight, "bias": dbias.astype(x.dtype)}


@threaded("products", "dout", "labels", "dlogits", own=["logits"], summed=["dbias"])
@compiled
def _to_cotangents(
    products: Array,
    dout: Array,
    labels: Array,
    bias: Array,
    smoothing: float,
    cap: float,
    logits: Array,
    dlogits: Array,
    dbias: Array,
) -> None:
    for row in range(labels.size):
        g, label, line = dout[row], labels[row], dlogits[row]
        if label == _IGNORED:
            clear(line)
            continue
        _finish(products[row], bias, cap, logits)
        scale, smooth = 1 / exponentiate(logits, peak(logits), line), smoothing / line.size
        for i in range(line.size):
            wanted = smooth + (1 - smoothing if i == label else 0.0)
            slope = (1 - logits[i] / cap) * (1 + logits[i] / cap) if cap else 1.0
            line[i] = g * (line[i] * scale - wanted) * slope
            dbias[i] += line[i]


@kernels.op("top_p_filter")
def top_p_filter(logits: Array, *, p: float) -> Array:
    """All tokens that tie with the last one needed stay."""
    out = logits.copy()
    if p < 1:
        _keep_nucleus(logits, float(p), out)
    return out


@threaded("logits", "out")
@compiled
def _keep_nucleus(logits: Array, p: float, out: Array) -> None:
    for row in range(logits.shape[0]):
        top = peak(logits[row])
        least = _least_kept(logits[row], out[row], p * exponentiate(logits[row], top, out[row]), top)
        for i in range(logits.shape[1]):
            out[row, i] = -np.inf if logits[row, i] < least else logits[row, i]


@helper
def _least_kept(logits: Array, masses: Array, goal: float, top: float) -> float:
    """By bisection, with no sort. Both bounds are always logits of the row, so they meet."""
    low = high = np.float64(top)
    for logit in logits:
        low = logit if -np.inf < logit < low else low
    while low < high:
        pivot = low / 2 + high / 2
        pivot = pivot if low < pivot else high
        mass, above, below = 0.0, high, low
        for i in range(logits.size):
            if logits[i] >= pivot:
                mass, above = mass + masses[i], min(above, logits[i])
            elif logits[i] > below:
                below = logits[i]
        low, high = (above, high) if mass >= goal else (low, below)
    return low
