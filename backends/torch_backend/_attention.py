from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table, unsupported_if


def _attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, *, causal: bool, scale: float | None
) -> Tensor:
    unsupported_if(causal and mask is not None, "PyTorch takes a mask or is_causal, not both")
    return functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=causal, scale=scale, enable_gqa=q.shape[1] != k.shape[1]
    )


KERNELS: Table = {
    "attention": _attention,
}

UNORDERED = ["attention"]
