import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._reduction import total
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import clear, exponentiate, sigmoid, softplus, sum_about
from optest.backends.numba_backend._support.layout import dense, folded, indices, or_full
from optest.backends.numba_backend._support.simd import peak
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


def reduced(losses: Array, count: float, reduction: str) -> Array:
    if reduction == "none":
        return losses
    whole = total(losses.ravel(), axes=(0,), shape=())
    return whole / count if reduction == "mean" else whole


def reduced_adjoint(dout: Array, count: float, reduction: str) -> Array:
    """The cotangent of the losses, or one that broadcasts to them."""
    return np.asarray(dout / count if reduction == "mean" else dout)


@kernels.op("cross_entropy")
def cross_entropy(
    logits: Array, target: Array, weight: Array, *, ignore_index: int, label_smoothing: float, reduction: str
) -> Array:
    weight, losses = or_full(weight, logits.shape[1], 1, logits), np.zeros(target.size, logits.dtype)
    _cross_entropy(
        logits, indices(target), weight, ignore_index, float(label_smoothing), np.empty_like(weight), losses
    )
    return reduced(losses, _counted_weight(target, weight, ignore_index), reduction)


def _counted_weight(target: Array, weight: Array, ignore_index: int) -> float:
    return float(total(weight[target[target != ignore_index]], axes=(0,), shape=()))


@threaded("logits", "target", "losses", own=["scratch"])
@compiled
def _cross_entropy(
    logits: Array, target: Array, weight: Array, ignored: int, smoothing: float, scratch: Array, losses: Array
) -> None:
    for row in range(target.size):
        if target[row] == ignored:
            continue
        top = peak(logits[row])
        log_total = math.log(exponentiate(logits[row], top, scratch))
        loss = (1 - smoothing) * weight[target[row]] * (top - logits[row, target[row]] + log_total)
        if smoothing:
            for i in range(weight.size):
                loss += smoothing / weight.size * weight[i] * (top - logits[row, i] + log_total)
        losses[row] = loss


@kernels.grad("cross_entropy")
def cross_entropy_grad(
    dout: Array,
    logits: Array,
    target: Array,
    weight: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    reduction: str,
) -> Gradients:
    weight, dlogits = or_full(weight, logits.shape[1], 1, logits), np.empty_like(logits)
    g = dout / _counted_weight(target, weight, ignore_index) if reduction == "mean" else dout
    g = dense(np.broadcast_to(g, target.shape))
    _cross_entropy_grad(g, logits, indices(target), weight, ignore_index, float(label_smoothing), dlogits)
    return {"logits": dlogits}


@threaded("dout", "logits", "target", "dlogits")
@compiled
def _cross_entropy_grad(
    dout: Array, logits: Array, target: Array, weight: Array, ignored: int, smoothing: float, dlogits: Array
) -> None:
    smooth = smoothing / weight.size
    all_smooth = smooth * sum_about(weight, 0.0)
    for row in range(target.size):
        g, label, line = dout[row], target[row], dlogits[row]
        if label == ignored:
            clear(line)
            continue
        sharp = (1 - smoothing) * weight[label]
        factor = (sharp + all_smooth) / exponentiate(logits[row], peak(logits[row]), line)
        at_label = g * (line[label] * factor - (smooth * weight[label] + sharp))
        for i in range(weight.size):
            line[i] = g * (line[i] * factor - smooth * weight[i])
        line[label] = at_label


@kernels.op("binary_cross_entropy_with_logits")
def binary_cross_entropy(logits: Array, target: Array, *, reduction: str) -> Array:
    losses = mapped(lambda x, t: softplus(-abs(x)) + x * (1 - t if x > 0 else -t), logits, target)
    return reduced(losses, logits.size, reduction)


@kernels.grad("binary_cross_entropy_with_logits")
def binary_cross_entropy_grad(dout: Array, logits: Array, target: Array, *, reduction: str) -> Gradients:
    g = dout / logits.size if reduction == "mean" else dout
    slope = mapped(lambda x, t: (1 - t) * sigmoid(x) - t * sigmoid(-x), logits, target)
    return {"logits": g * slope}


@kernels.op("binary_cross_entropy")
def of_probabilities(x: Array, target: Array, weight: Array, *, reduction: str) -> Array:
    weight = np.ones((), x.dtype) if weight is None else weight
    losses = mapped(
        lambda x, t, w: w * ((t - 1.0) * max(math.log1p(-x), -100.0) - t * max(math.log(x), -100.0)),
        *(x, target, weight),
    )
    return reduced(losses, x.size, reduction)


@kernels.grad("binary_cross_entropy")
def of_probabilities_grad(
    dout: Array, x: Array, target: Array, weight: Array, *, reduction: str
) -> Gradients:
    g = reduced_adjoint(dout if weight is None else dout * weight, x.size, reduction)
    return {"x": mapped(lambda x, t, g: g * (x - t) / max(x * (1.0 - x), 1e-12), x, target, g)}


@kernels.op("nll_loss")
def nll_loss(x: Array, target: Array, weight: Array, *, ignore_index: int, reduction: str) -> Array:
    weight, losses = or_full(weight, x.shape[1], 1, x), np.zeros(target.shape, x.dtype)
    _nll(folded(x, 1, 2), indices(target), weight, ignore_index, losses.ravel())
    return reduced(losses, _counted_weight(target, weight, ignore_index), reduction)


@compiled
def _nll(x: Array, target: Array, weight: Array, ignored: int, losses: Array) -> None:
    area = x.shape[2]
    for i in range(target.size):
        if target[i] != ignored:
            losses[i] = -weight[target[i]] * x[i // area, target[i], i % area]


@kernels.grad("nll_loss")
def nll_loss_grad(
    dout: Array, x: Array, target: Array, weight: Array, *, ignore_index: int, reduction: str
) -> Gradients:
    weight, dx = or_full(weight, x.shape[1], 1, x), np.zeros_like(x)
    g = reduced_adjoint(dout, _counted_weight(target, weight, ignore_index), reduction)
    g = dense(np.broadcast_to(g, target.shape)).ravel()
    _nll_grad(g, indices(target), weight, ignore_index, folded(dx, 1, 2))
    return {"x": dx}


@compiled
def _nll_grad(dout: Array, target: Array, weight: Array, ignored: int, dx: Array) -> None:
    area = dx.shape[2]
    for i in range(target.size):
        if target[i] != ignored:
            dx[i // area, target[i], i % area] = -weight[target[i]] * dout[i]


@kernels.op("kl_div")
def kl_div(x: Array, target: Array, *, reduction: str, log_target: bool, count: int) -> Array:
    if log_target:
        losses = mapped(lambda x, t: math.exp(t) * (t - x), x, target)
    else:
        losses = mapped(lambda x, t: t * (math.log(t) - x) if t != 0 else 0.0, x, target)
    return reduced(losses, count, reduction)


@kernels.grad("kl_div")
def kl_div_grad(
    dout: Array, x: Array, target: Array, *, reduction: str, log_target: bool, count: int
) -> Gradients:
    g, is_log = reduced_adjoint(dout, count, reduction), (bool(log_target),)
    dx = mapped(lambda t, g, is_log: -g * (math.exp(t) if is_log else t), target, g, attrs=is_log)
    dtarget = mapped(
        lambda x, t, g, is_log: g * (math.exp(t) * (1.0 + t - x) if is_log else 1.0 + math.log(t) - x),
        *(x, target, g),
        attrs=is_log,
    )
    return {"x": dx, "target": dtarget}
