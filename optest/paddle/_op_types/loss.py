"""Losses."""

from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import lacking_if, op_type
from optest.paddle._tensor import Tensor


@op_type("softmax_with_cross_entropy", gives="Loss Softmax")
def softmax_with_cross_entropy(
    on: Steps,
    logits: Tensor,
    label: Tensor,
    *,
    soft_label: bool = False,
    use_softmax: bool = True,
    ignore_index: int = -100,
    axis: int = -1,
) -> Any:
    """Without `use_softmax`, the logits are probabilities."""
    softmax = (lambda: on.host("softmax", logits, axis=axis)) if use_softmax else logits
    if soft_label:
        logs = on("log_softmax", logits, axis=axis) if use_softmax else on("log", logits)
        return on("negative", on("sum", on("multiply", logs, label), axis=axis, keepdims=True)), softmax
    last = logits.moveaxis(axis, -1)
    rows, target = last.reshape(-1, last.shape[-1]), label.values.reshape(-1)
    target = target if target.itemsize >= 4 else target.astype(np.int64)
    attrs = {"ignore_index": ignore_index, "reduction": "none"}
    loss = (
        on("cross_entropy", rows, target, **attrs)
        if use_softmax
        else on("nll_loss", on("log", rows), target, **attrs)
    )
    return loss.reshape(*last.shape[:-1], 1).moveaxis(-1, axis), softmax


@op_type("cross_entropy", "cross_entropy2", gives="Y MatchX XShape")
def cross_entropy(
    on: Steps, x: Tensor, label: Tensor, *, soft_label: bool = False, ignore_index: int = -100
) -> Any:
    attrs = {"soft_label": soft_label, "ignore_index": ignore_index}
    loss, _ = softmax_with_cross_entropy(on, x, label, use_softmax=False, **attrs)
    return loss if label.ndim == x.ndim else loss[..., 0]


@op_type("nll_loss", gives="Out Total_weight")
def nll_loss(
    on: Steps,
    x: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Any:
    def total_weight() -> Any:
        minus_ones = np.full_like(x.values, -1)
        return on.host("nll_loss", minus_ones, label, weight, ignore_index=ignore_index, reduction="sum")

    out = on("nll_loss", x, label, weight, ignore_index=ignore_index, reduction=reduction)
    return out, None if reduction == "none" else total_weight


@op_type("bce_loss")
def bce_loss(on: Steps, x: Tensor, label: Tensor) -> Any:
    return on("binary_cross_entropy", x, label, reduction="none")


@op_type("sigmoid_cross_entropy_with_logits")
def sigmoid_cross_entropy(
    on: Steps,
    x: Tensor,
    label: Tensor,
    pos_weight: Tensor | None = None,
    *,
    normalize: bool = False,
    ignore_index: int = -100,
) -> Any:
    lacking_if(pos_weight and (pos_weight.values != 1).any(), "binary cross entropy with pos_weight")
    counts = label.values != ignore_index
    target = label if counts.all() else np.where(counts, label.values, 0).astype(label.dtype)
    loss = on("binary_cross_entropy_with_logits", x, target, reduction="none")
    loss = loss if counts.all() else on("masked_fill", loss, ~counts, value=0)
    return on("divide", loss, on.attr(max(counts.sum(), 1), x)) if normalize else loss


@op_type("huber_loss", gives="Out Residual")
def huber_loss(on: Steps, x: Tensor, y: Tensor, *, delta: float) -> Any:
    return on("huber_loss", x, y, delta=delta, reduction="none"), lambda: on.host("subtract", y, x)


@op_type("kldiv_loss", gives="Loss")
def kldiv_loss(
    on: Steps, x: Tensor, target: Tensor, *, reduction: str = "mean", log_target: bool = False
) -> Any:
    """A negative target counts as 0."""
    target = target if log_target or (target.values >= 0).all() else on.host("relu", target)
    return on("kl_div", x, target, reduction=reduction, log_target=log_target)


@op_type("warpctc", gives="Loss WarpCTCGrad")
def warpctc(
    on: Steps,
    logits: Tensor,
    label: Tensor,
    logits_length: Tensor | None = None,
    label_length: Tensor | None = None,
    *,
    blank: int = 0,
    norm_by_times: bool = False,
) -> Any:
    lacking_if(norm_by_times, "ctc_loss with norm_by_times")
    lengths = [one.values.astype(label.dtype) for one in (logits_length, label_length) if one]
    lacking_if(len(lengths) < 2, "ctc_loss of sequences that are not padded")
    return on(
        "ctc_loss",
        on("log_softmax", logits),
        label,
        *lengths,
        blank=blank,
        reduction="none",
        zero_infinity=True,
    )[:, None]
