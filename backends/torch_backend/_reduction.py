from typing import Any

import torch
from torch import Tensor

from optest.backends._adapter import Axis, Kernel, Table, unsupported_if


def _reduce(function: Kernel, x: Tensor, axis: Axis, keepdims: bool, **keywords: Any) -> Tensor:
    if axis == ():  # PyTorch reads this as every axis.
        return function(x[None], dim=0, **keywords)
    return function(x, dim=axis, keepdim=keepdims, **keywords)


def _reduction(function: Kernel) -> Kernel:
    return lambda x, *, axis, keepdims: _reduce(function, x, axis, keepdims)


def _prod(x: Tensor, dim: Axis, keepdim: bool = False) -> Tensor:
    if dim is None:
        return x.prod().reshape([1] * x.ndim if keepdim else [])
    dims = dim if isinstance(dim, tuple) else (dim,)
    unsupported_if(len(dims) > 1, "torch.prod takes one axis, or all")
    return x.prod(dims[0], keepdim)


def _logsumexp(x: Tensor, dim: Axis, keepdim: bool = False) -> Tensor:
    return x.logsumexp(tuple(range(x.ndim)) or 0 if dim is None else dim, keepdim)


KERNELS: Table = {
    "sum": _reduction(torch.sum),
    "mean": _reduction(torch.mean),
    "prod": _reduction(_prod),
    "max": _reduction(torch.amax),
    "min": _reduction(torch.amin),
    "argmax": _reduction(torch.argmax),
    "argmin": _reduction(torch.argmin),
    "logsumexp": _reduction(_logsumexp),
    "var": lambda x, *, axis, keepdims, correction: _reduce(
        torch.var, x, axis, keepdims, correction=correction
    ),
    "std": lambda x, *, axis, keepdims, correction: _reduce(
        torch.std, x, axis, keepdims, correction=correction
    ),
}

UNORDERED = ["prod"]  # Its gradient is a scan.
