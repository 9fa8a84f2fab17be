from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node

KERNELS: Table = {
    "cross_entropy": lambda logits, target, weight, *, ignore_index, reduction: node(
        "SoftmaxCrossEntropyLoss", logits, target, weight, ignore_index=ignore_index, reduction=reduction
    ),
    "nll_loss": lambda x, target, weight, *, ignore_index, reduction: node(
        "NegativeLogLikelihoodLoss", x, target, weight, ignore_index=ignore_index, reduction=reduction
    ),
}
