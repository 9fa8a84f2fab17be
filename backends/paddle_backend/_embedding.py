from paddle.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "embedding": lambda x, weight, *, padding_idx, max_norm, norm_type, sparse, scale_grad_by_freq: (
        functional.embedding(x, weight, padding_idx, max_norm, norm_type, sparse, scale_grad_by_freq)
    ),
    "embedding_renorm_": lambda x, weight, *, max_norm, norm_type: functional.embedding_renorm_(
        x, weight, max_norm, norm_type
    ),
}

UNORDERED = ["embedding"]
