"""The forward recursion over a frame at a time, for all samples and states at once.

The states are the labels with a blank around each. The gradient is that recursion's own adjoint, and so the
plain derivative by log_probs.
"""

import math
from typing import NamedTuple

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.losses import REDUCTIONS, reduced, reduced_adjoint
from optest.backends._families import Family
from optest.backends._rules import floating, has_rank, has_shape, in_range, index_dtype, one_of, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("ctc_loss")
def ctc_rule(
    log_probs: Array,
    targets: Array,
    input_lengths: Array,
    target_lengths: Array,
    *,
    blank: int,
    reduction: str,
    zero_infinity: bool,
) -> None:
    floating(log_probs=log_probs)
    index_dtype(targets=targets, input_lengths=input_lengths, target_lengths=target_lengths)
    has_rank(3, log_probs=log_probs)
    has_rank(2, targets=targets)
    frames, batch, classes = log_probs.shape
    has_shape([batch, targets.shape[1]], targets=targets)
    has_shape([batch], input_lengths=input_lengths, target_lengths=target_lengths)
    one_of("reduction", reduction, *REDUCTIONS)
    require(0 <= blank < classes, f"blank is {blank}, outside [0, {classes})")
    in_range("input_lengths", input_lengths, 0, frames + 1)
    in_range("target_lengths", target_lengths, 0, targets.shape[1] + 1)
    places = (targets == targets).cumsum(1)  # From 1, and on the device that targets is on.
    labels = targets[places <= target_lengths[:, None]]
    in_range("targets", labels, 0, classes)
    require(not (labels == blank).any(), f"targets holds the blank, {blank}")


class _Lattice(NamedTuple):
    classes: Array  # Of each sample's states.
    may_skip: Array  # Whether a path can come to a state from two before it.
    is_final: Array
    alphas: Array  # The log-probability of being in each state, before the first frame and after each.


def _lattice(
    xp: Namespace, log_probs: Array, targets: Array, input_lengths: Array, target_lengths: Array, blank: int
) -> _Lattice:
    frames, batch, _ = log_probs.shape
    places, last = xp.arange(2 * targets.shape[1] + 1), 2 * target_lengths[:, None]
    classes = xp.full((batch, places.size), blank, xp.int64)
    classes[:, 1::2] = xp.where(places[1::2] < last, targets, blank)
    may_skip = xp.zeros(classes.shape, bool)
    may_skip[:, 2:] = classes[:, 2:] != classes[:, :-2]
    emitted = log_probs[:, xp.arange(batch)[:, None], classes]
    alphas = xp.full((frames + 1, *classes.shape), -math.inf, log_probs.dtype)
    alphas[0, :, 0] = 0
    for frame in range(frames):
        stepped = _log_sum(xp, _sources(xp, alphas[frame], may_skip), 0) + emitted[frame]
        alphas[frame + 1] = xp.where(frame < input_lengths[:, None], stepped, alphas[frame])
    return _Lattice(classes, may_skip, (places == last) | (places == last - 1), alphas)


def _sources(xp: Namespace, alpha: Array, may_skip: Array) -> Array:
    """For each state, the paths that stay in it, step to it and skip to it."""
    sources = xp.full((3, *alpha.shape), -math.inf, alpha.dtype)
    sources[0] = alpha
    sources[1, :, 1:] = alpha[:, :-1]
    sources[2, :, 2:] = xp.where(may_skip[:, 2:], alpha[:, :-2], -math.inf)
    return sources


def _scaled(xp: Namespace, terms: Array, axis: int) -> tuple[Array, Array]:
    """A shift, and exp(terms - shift), which is in range."""
    top = terms.max(axis, keepdims=True)
    shift = xp.where(xp.isfinite(top), top, 0)
    return shift.squeeze(axis), xp.exp(terms - shift)


def _log_sum(xp: Namespace, terms: Array, axis: int) -> Array:
    shift, powers = _scaled(xp, terms, axis)
    return shift + xp.log(powers.sum(axis))


def _shares(xp: Namespace, terms: Array, axis: int) -> Array:
    """The derivative of _log_sum, which is taken as 0 where no term has any probability."""
    powers = _scaled(xp, terms, axis)[1]
    return powers / xp.maximum(powers.sum(axis, keepdims=True), 1)


def _divisors(xp: Namespace, log_probs: Array, target_lengths: Array, reduction: str) -> Array:
    return xp.maximum(target_lengths, 1).astype(log_probs.dtype) if reduction == "mean" else 1


@kernels.op("ctc_loss")
def ctc_loss(
    xp: Namespace,
    log_probs: Array,
    targets: Array,
    input_lengths: Array,
    target_lengths: Array,
    *,
    blank: int,
    reduction: str,
    zero_infinity: bool,
) -> Array:
    lattice = _lattice(xp, log_probs, targets, input_lengths, target_lengths, blank)
    losses = -_log_sum(xp, xp.where(lattice.is_final, lattice.alphas[-1], -math.inf), 1)
    if zero_infinity:
        losses = xp.where(losses == math.inf, 0, losses)
    return reduced(losses / _divisors(xp, log_probs, target_lengths, reduction), losses.size, reduction)


@kernels.grad("ctc_loss", unordered=True)
def ctc_loss_grad(
    xp: Namespace,
    dout: Array,
    log_probs: Array,
    targets: Array,
    input_lengths: Array,
    target_lengths: Array,
    *,
    blank: int,
    reduction: str,
) -> Gradients:
    frames, batch, _ = log_probs.shape
    classes, may_skip, is_final, alphas = _lattice(
        xp, log_probs, targets, input_lengths, target_lengths, blank
    )
    dlosses = reduced_adjoint(dout, batch, reduction) / _divisors(xp, log_probs, target_lengths, reduction)
    dalpha = -dlosses[..., None] * _shares(xp, xp.where(is_final, alphas[-1], -math.inf), 1)
    demitted = xp.zeros(alphas[1:].shape, log_probs.dtype)
    for frame in reversed(range(frames)):
        is_used = frame < input_lengths[:, None]
        demitted[frame] = xp.where(is_used, dalpha, 0)
        flows = dalpha * _shares(xp, _sources(xp, alphas[frame], may_skip), 0)
        flows[0, :, :-1] += flows[1, :, 1:]
        flows[0, :, :-2] += flows[2, :, 2:]
        dalpha = xp.where(is_used, flows[0], dalpha)
    gradient = xp.zeros(log_probs.shape, log_probs.dtype)
    xp.add.at(gradient, (xp.arange(frames)[:, None, None], xp.arange(batch)[:, None], classes), demitted)
    return {"log_probs": gradient}
