from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

import optest
from optest.backends._adapter import Table, unsupported_if


def _embedding(
    x: Tensor,
    weight: Tensor,
    *,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    sparse: bool,
    scale_grad_by_freq: bool,
) -> Tensor:
    out = functional.embedding(x, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
    if padding_idx is None:
        return out
    # PyTorch returns the stored padding row. The cotangent passes untouched, for its own kernel to drop.
    with torch.no_grad():
        out.masked_fill_((x == padding_idx % len(weight))[..., None], 0)
    return out


def _embedding_bag(
    x: optest.Ragged,
    weight: Tensor,
    per_sample_weights: Tensor | None = None,
    *,
    mode: str,
    scale_grad_by_freq: bool,
) -> Tensor:
    unsupported_if(mode == "max" and scale_grad_by_freq, "max mode does not scale gradients by frequency")
    offsets = x.data.new_tensor([*accumulate(x.lengths, initial=0)])
    return functional.embedding_bag(
        x.data,
        weight,
        offsets,
        mode=mode,
        scale_grad_by_freq=scale_grad_by_freq,
        per_sample_weights=per_sample_weights,
        include_last_offset=True,
    )


KERNELS: Table = {
    "embedding": _embedding,
    "embedding_renorm_": lambda x, weight, *, max_norm, norm_type: torch.embedding_renorm_(
        weight, x, max_norm, norm_type
    ),
    "embedding_bag": _embedding_bag,
}

UNORDERED = ["embedding_bag"]
