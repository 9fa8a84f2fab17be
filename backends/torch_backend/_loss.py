from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "cross_entropy": lambda logits, target, weight, *, ignore_index, label_smoothing, reduction: (
        functional.cross_entropy(
            logits,
            target,
            weight,
            ignore_index=ignore_index,
            label_smoothing=label_smoothing,
            reduction=reduction,
        )
    ),
    "binary_cross_entropy_with_logits": lambda logits, target, *, reduction: (
        functional.binary_cross_entropy_with_logits(logits, target, reduction=reduction)
    ),
    "binary_cross_entropy": lambda x, target, weight, *, reduction: functional.binary_cross_entropy(
        x, target, weight, reduction=reduction
    ),
    "nll_loss": lambda x, target, weight, *, ignore_index, reduction: functional.nll_loss(
        x, target, weight, ignore_index=ignore_index, reduction=reduction
    ),
    "kl_div": lambda x, target, *, reduction, log_target: functional.kl_div(
        x, target, reduction=reduction, log_target=log_target
    ),
}

OPTIONS = {"cross_entropy": {"index_dtypes": ["int64"]}, "nll_loss": {"index_dtypes": ["int64"]}}

UNORDERED = ["cross_entropy", "nll_loss"]
