import math

import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table, unsupported_if
from optest.backends._rules import one_of


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    *,
    causal: bool,
    scale: float | None,
    align: str = "top_left",
    window: tuple[int, ...] | None = None,
    softcap: float | None = None,
) -> Tensor:
    if (align, window, softcap) == ("top_left", None, None):
        unsupported_if(causal and mask is not None, "PyTorch takes a mask or is_causal, not both")
    elif causal or window is not None:
        mask, causal = _within(_band(q, k, causal, align, window or (-1, -1)), mask), False
    if softcap is not None:
        return _capped(q, k, v, mask, q.shape[3] ** -0.5 if scale is None else scale, softcap)
    return functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=causal, scale=scale, enable_gqa=q.shape[1] != k.shape[1]
    )


def _band(q: Tensor, k: Tensor, causal: bool, align: str, window: tuple[int, ...]) -> Tensor:
    """PyTorch takes another alignment, or a window, only as a mask."""
    left, right = window
    one_of("align", align, "top_left", "bottom_right")
    diagonal = k.shape[2] - q.shape[2] if align == "bottom_right" else 0
    band = q.new_ones((q.shape[2], k.shape[2]), dtype=torch.bool)
    if causal or right != -1:
        band = band.tril(diagonal + (0 if causal else right))
    return band if left == -1 else band.triu(diagonal - left)


def _within(band: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return band
    return band & mask if mask.dtype == torch.bool else mask.where(band, -math.inf)


def _capped(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float, softcap: float) -> Tensor:
    """It has no softcap outside flex_attention, which has no backward on the CPU."""
    wide = torch.promote_types(q.dtype, torch.float32)
    k, v = (x.to(wide).repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = torch.tanh(q.to(wide) @ k.mT * (scale / softcap)) * softcap
    if mask is not None:
        scores = scores.where(mask, -math.inf) if mask.dtype == torch.bool else scores + mask
    # This softmax gives zeros for a query with no key.
    return (torch.ops.aten._safe_softmax(scores, -1) @ v).to(q.dtype)


KERNELS: Table = {
    "attention": attention,
}

UNORDERED = ["attention"]
