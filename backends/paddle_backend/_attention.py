from typing import Any

from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Table, unsupported_if


def _attention(q: Tensor, k: Tensor, v: Tensor, mask: Any, *, causal: bool, scale: float | None) -> Tensor:
    unsupported_if(causal and mask is not None, "Paddle takes a mask or is_causal, not both")
    swap = [0, 2, 1, 3]  # Paddle's order is [batch, length, heads, width].
    q, k, v = (x.transpose(swap) for x in (q, k, v))
    return functional.scaled_dot_product_attention(q, k, v, mask, is_causal=causal, scale=scale).transpose(
        swap
    )


KERNELS: Table = {
    "attention": _attention,
}

UNORDERED = ["attention"]
