from typing import Any

from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Table, unsupported_if


def _cross_entropy(
    logits: Tensor, target: Tensor, weight: Any, *, ignore_index: int, label_smoothing: float, reduction: str
) -> Tensor:
    is_reweighted = label_smoothing > 0 and weight is not None
    unsupported_if(is_reweighted, "Paddle gives a smoothed loss one weight, not one for each class")
    out = functional.cross_entropy(
        logits, target, weight, ignore_index, reduction, label_smoothing=label_smoothing
    )
    return out.squeeze(1) if out.ndim == 2 else out  # Smoothed losses come as a column.


KERNELS: Table = {
    "cross_entropy": _cross_entropy,
    "binary_cross_entropy_with_logits": lambda logits, target, *, reduction: (
        functional.binary_cross_entropy_with_logits(logits, target, reduction=reduction)
    ),
    "binary_cross_entropy": lambda x, target, weight, *, reduction: functional.binary_cross_entropy(
        x, target, weight, reduction
    ),
    "nll_loss": lambda x, target, weight, *, ignore_index, reduction: functional.nll_loss(
        x, target, weight, ignore_index, reduction
    ),
    "kl_div": lambda x, target, *, reduction, log_target: functional.kl_div(x, target, reduction, log_target),
}

OPTIONS = {"nll_loss": {"index_dtypes": ["int64"]}}
