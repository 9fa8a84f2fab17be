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
}

OPTIONS = {"cross_entropy": {"index_dtypes": ["int64"]}}

UNORDERED = ["cross_entropy"]
