"""The forward-backward algorithm, a sample at a time, with logarithms in float64.

State 2k is the blank before label k, and state 2k + 1 is that label. The gradient is the plain derivative.
"""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._loss import reduced, reduced_adjoint
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.layout import dense

kernels = Family()


def _run(log_probs: Array, integers: tuple[Array, ...], blank: int, dlosses: Array, gradient: Array) -> Array:
    """The losses. One loop, in float64, serves both passes and every dtype."""
    targets, input_lengths, target_lengths = (dense(one, np.int64) for one in integers)
    alphas, losses = np.empty((len(log_probs) + 1, 2 * targets.shape[1] + 1)), np.empty(len(targets))
    scores = dense(log_probs, np.float64)
    _ctc(scores, targets, input_lengths, target_lengths, blank, dlosses, alphas, losses, gradient)
    return losses


def _divisors(target_lengths: Array, reduction: str) -> Array:
    return np.maximum(target_lengths, 1) if reduction == "mean" else np.ones(target_lengths.shape)


@kernels.op("ctc_loss")
def ctc_loss(log_probs: Array, *integers: Array, blank: int, reduction: str, zero_infinity: bool) -> Array:
    losses = _run(log_probs, integers, blank, np.empty(0), np.empty((0, 0, 0)))
    if zero_infinity:
        losses[losses == math.inf] = 0
    return reduced(losses / _divisors(integers[-1], reduction), losses.size, reduction).astype(
        log_probs.dtype
    )


@kernels.grad("ctc_loss")
def ctc_loss_grad(dout: Array, log_probs: Array, *integers: Array, blank: int, reduction: str) -> Gradients:
    dlosses = reduced_adjoint(dout, log_probs.shape[1], reduction) / _divisors(integers[-1], reduction)
    gradient = np.zeros(log_probs.shape)
    _run(log_probs, integers, blank, dense(dlosses, np.float64), gradient)
    return {"log_probs": gradient.astype(log_probs.dtype)}


@compiled
def _ctc(
    log_probs: Array,
    targets: Array,
    input_lengths: Array,
    target_lengths: Array,
    blank: int,
    dlosses: Array,
    alphas: Array,
    losses: Array,
    gradient: Array,
) -> None:
    """With no `dlosses`, it leaves the gradient out."""
    for sample in range(losses.size):
        frames, labels = input_lengths[sample], targets[sample, : target_lengths[sample]]
        total = _forward(log_probs[:frames, sample], labels, blank, alphas)
        losses[sample] = -total
        if dlosses.size and total != -math.inf:
            scores, own = log_probs[:frames, sample], gradient[:frames, sample]
            _backward(scores, labels, blank, alphas, total, dlosses[sample], own)


@helper
def _log_add(a: float, b: float) -> float:
    if a == b:
        return a + math.log(2.0)
    return (a if a > b else b) + math.log1p(math.exp(-abs(a - b)))


@helper
def _may_skip_to(state: int, labels: Array) -> bool:
    """From the label before, which must be another one."""
    return state % 2 == 1 and 1 < state < 2 * labels.size and labels[state // 2] != labels[state // 2 - 1]


@helper
def _forward(log_probs: Array, labels: Array, blank: int, alphas: Array) -> float:
    """Fill in the log-probability of each state after 0, 1, 2... frames, and return that of the labels."""
    last, frames = 2 * labels.size, len(log_probs)
    for state in range(last + 1):
        alphas[0, state] = -math.inf if state else 0.0
    for frame in range(frames):
        for state in range(last + 1):
            paths = alphas[frame, state]
            for back in range(1, 3 if _may_skip_to(state, labels) else 2 if state else 1):
                paths = _log_add(paths, alphas[frame, state - back])
            alphas[frame + 1, state] = paths + log_probs[frame, labels[state // 2] if state % 2 else blank]
    return _log_add(alphas[frames, last], alphas[frames, last - 1] if last else -math.inf)


@helper
def _backward(
    log_probs: Array, labels: Array, blank: int, alphas: Array, total: float, dloss: float, gradient: Array
) -> None:
    # The first row of alphas is not needed again. It holds the log-probability of the rest of the path.
    last, rest = 2 * labels.size, alphas[0]
    for state in range(last + 1):
        rest[state] = 0.0 if state >= last - 1 else -math.inf
    for frame in range(len(log_probs) - 1, -1, -1):
        for state in range(last + 1):
            emitted = labels[state // 2] if state % 2 else blank
            gradient[frame, emitted] -= dloss * math.exp(alphas[frame + 1, state] + rest[state] - total)
            rest[state] += log_probs[frame, emitted]
        for state in range(last):
            for ahead in range(1, 3 if _may_skip_to(state + 2, labels) else 2):
                rest[state] = _log_add(rest[state], rest[state + ahead])
