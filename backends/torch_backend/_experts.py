import torch
from torch import Tensor

import optest
from optest.backends._adapter import Table


def _moe_route(logits: Tensor, *, k: int, renormalize: bool) -> tuple[Tensor, Tensor]:
    weights, experts = logits.softmax(-1).topk(k)
    return weights / weights.sum(-1, keepdim=True) if renormalize else weights, experts


def _grouped_matmul(x: optest.Ragged, weight: Tensor) -> optest.Ragged:
    # grouped_mm takes only strides that are multiples of 16 bytes, and no float64.
    groups = zip(x.data.split(list(x.lengths)), weight, strict=True)
    products = [torch.mm(rows, matrix) for rows, matrix in groups]
    return optest.Ragged(torch.cat(products) if products else x.data @ weight.sum(0), x.lengths)


KERNELS: Table = {
    "moe_route": _moe_route,
    "grouped_matmul": _grouped_matmul,
}

UNORDERED = ["moe_route"]  # Among ties.
