import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table, unsupported_if


def _gather_nd(x: Tensor, index: Tensor, *, batch_dims: int) -> Tensor:
    """By advanced indexing, as PyTorch has no function for it."""
    batch = [
        torch.arange(extent, device=x.device).reshape(extent, *[1] * (index.ndim - 2 - axis))
        for axis, extent in enumerate(x.shape[:batch_dims])
    ]
    return x[(*batch, *index.unbind(-1))]


def _one_hot(x: Tensor, *, num_classes: int) -> Tensor:
    unsupported_if(x.dtype == torch.int32, "one_hot takes only int64")
    return functional.one_hot(x, num_classes)


KERNELS: Table = {
    "gather": lambda x, index, *, axis: x.gather(axis, index),
    "index_select": lambda x, index, *, axis: x.index_select(axis, index),
    "gather_nd": _gather_nd,
    "diagonal": lambda x, *, offset, axis1, axis2: x.diagonal(offset, axis1, axis2),
    "one_hot": _one_hot,
}

UNORDERED = ["gather_nd", "gather", "index_select"]
