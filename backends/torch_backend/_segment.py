import torch
from torch import Tensor

from optest.backends._adapter import Table


def _bincount(x: Tensor, weights: Tensor | None, *, minlength: int) -> Tensor:
    """PyTorch gives the sums of half weights in float64."""
    out = torch.bincount(x, weights, minlength)
    return out.to(weights.dtype) if weights is not None and weights.itemsize == 2 else out


KERNELS: Table = {
    "bincount": _bincount,
    "segment_reduce": lambda x, lengths, *, reduce: torch.segment_reduce(x, reduce, lengths=lengths),
}

UNORDERED = ["bincount"]
