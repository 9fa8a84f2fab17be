from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

import optest
from optest.backends._adapter import Table


def _moe_route(logits: Tensor, *, k: int, renormalize: bool) -> tuple[Tensor, Tensor]:
    weights, experts = logits.softmax(-1).topk(k)
    return weights / weights.sum(-1, keepdim=True) if renormalize else weights, experts


def _grouped_matmul(x: optest.Ragged, weight: Tensor) -> optest.Ragged:
    if hasattr(functional, "grouped_mm") and _is_aligned(x.data) and _is_aligned(weight):
        ends = torch.tensor(list(accumulate(x.lengths)), dtype=torch.int32, device=weight.device)
        out = functional.grouped_mm(x.data, weight, offs=ends)
        if out.requires_grad:
            out.register_hook(Tensor.contiguous)  # Backward asks the same of the cotangent.
        return optest.Ragged(out, x.lengths)
    groups = zip(x.data.split(list(x.lengths)), weight, strict=True)
    products = [torch.mm(rows, matrix) for rows, matrix in groups]
    return optest.Ragged(torch.cat(products) if products else x.data @ weight.sum(0), x.lengths)


def _is_aligned(x: Tensor) -> bool:
    """grouped_mm takes rows that start on multiples of 16 bytes, and no float64."""
    starts = (x.storage_offset(), x.shape[-1])
    is_dense = x.is_contiguous() and min(x.shape) > 1
    return is_dense and x.dtype != torch.float64 and all(start * x.itemsize % 16 == 0 for start in starts)


KERNELS: Table = {
    "moe_route": _moe_route,
    "grouped_matmul": _grouped_matmul,
}

UNORDERED = ["moe_route"]  # Among ties.
