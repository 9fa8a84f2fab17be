from typing import Any

from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table


def _linear_cross_entropy(
    x: Tensor,
    weight: Tensor,
    target: Tensor,
    bias: Any,
    *,
    ignore_index: int,
    label_smoothing: float,
    softcap: float | None,
    reduction: str,
) -> Tensor:
    options: dict[str, Any] = {
        "ignore_index": ignore_index,
        "label_smoothing": label_smoothing,
        "reduction": reduction,
    }
    if softcap is None and hasattr(functional, "linear_cross_entropy"):
        return functional.linear_cross_entropy(x, weight, target, linear_bias=bias, **options)
    logits = functional.linear(x, weight, bias)
    capped = logits if softcap is None else softcap * (logits / softcap).tanh()
    return functional.cross_entropy(capped, target, **options)


def _top_p_filter(logits: Tensor, *, p: float) -> Tensor:
    ranked, order = logits.sort(dim=-1, descending=True, stable=True)
    is_dropped = (ranked.softmax(-1).cumsum(-1) >= p).roll(1, -1)
    is_dropped[..., :1] = False
    return logits.masked_fill(is_dropped.scatter(-1, order, is_dropped), -float("inf"))


KERNELS: Table = {
    "linear_cross_entropy": _linear_cross_entropy,
    "top_p_filter": _top_p_filter,
}

# PyTorch never sees p, so cannot refuse a bad one.
OPTIONS = {"linear_cross_entropy": {"index_dtypes": ["int64"]}, "top_p_filter": {"rejects": None}}

UNORDERED = ["linear_cross_entropy", "top_p_filter"]
