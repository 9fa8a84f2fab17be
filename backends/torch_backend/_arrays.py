"""Arithmetic, reductions, indexing and movement."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Axis, Kernel, Table, binary, unary, unsupported_if

_UNARY = "abs negative sign floor ceil round reciprocal sqrt rsqrt exp expm1 log log1p sin cos tanh erf"
_BINARY = "add subtract multiply divide floor_divide remainder fmod pow maximum minimum logaddexp less matmul"


def dtype_of(dtype: np.dtype) -> torch.dtype:
    return getattr(torch, dtype.name)


def _reduce(function: Kernel, x: Tensor, axis: Axis, keepdims: bool, **keywords: Any) -> Tensor:
    if axis == ():  # PyTorch reads this as every axis.
        return function(x[None], dim=0, **keywords)
    return function(x, dim=axis, keepdim=keepdims, **keywords)


def _reduction(function: Kernel) -> Kernel:
    return lambda x, *, axis, keepdims: _reduce(function, x, axis, keepdims)


def _prod(x: Tensor, dim: Axis, keepdim: bool = False) -> Tensor:
    if dim is None:
        return x.prod().reshape([1] * x.ndim * keepdim)
    dims = dim if isinstance(dim, tuple) else (dim,)
    unsupported_if(len(dims) > 1, "torch.prod takes one axis, or all")
    return x.prod(dims[0], keepdim)


def _logsumexp(x: Tensor, dim: Axis, keepdim: bool = False) -> Tensor:
    return x.logsumexp(tuple(range(x.ndim)) or 0 if dim is None else dim, keepdim)


def _flip(x: Tensor, *, axis: Axis) -> Tensor:
    return x.flip(tuple(range(x.ndim)) if axis is None else axis)


def _slice(x: Tensor, *, axis: int, start: int | None, stop: int | None, step: int) -> Tensor:
    unsupported_if(step < 0, "PyTorch has no negative steps")
    return torch.ops.aten.slice(x, axis, start, stop, step)


def _pad(x: Tensor, *, widths: tuple[int, ...], mode: str, value: float) -> Tensor:
    pairs = [widths[start : start + 2] for start in range(0, len(widths), 2)]
    if mode == "constant":
        return functional.pad(x, sum(reversed(pairs), ()), mode, value)
    # The other modes pad the last one to three axes, which must follow one or two others.
    while len(pairs) > 1 and pairs[0] == (0, 0):
        pairs.pop(0)
    unsupported_if(not 1 <= len(pairs) <= 3, f"{mode} padding takes one to three axes")
    split = x.ndim - len(pairs)
    batch = x if split in (1, 2) else x[None] if split == 0 else x.flatten(0, split - 2)
    if 0 in x.shape[:split]:  # Only the batch may be empty, not the channels.
        batch = x.reshape(0, 1, *x.shape[split:])
    padded = functional.pad(batch, sum(reversed(pairs), ()), mode)
    return padded.reshape(x.shape[:split] + padded.shape[-len(pairs) :])


KERNELS: Table = {
    **{op: unary(getattr(torch, op)) for op in _UNARY.split()},
    **{op: binary(getattr(torch, op)) for op in _BINARY.split()},
    "cast": lambda x, *, dtype: x.to(dtype_of(dtype)),
    "equal": binary(torch.eq),
    "where": lambda condition, x, y: torch.where(condition, x, y),
    "clip": lambda x, *, min, max: x.clone() if min is None and max is None else x.clamp(min, max),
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
    "cumsum": lambda x, *, axis: x.cumsum(axis),
    "cumprod": lambda x, *, axis: x.cumprod(axis),
    "logcumsumexp": lambda x, *, axis: x.logcumsumexp(axis),
    "sort": lambda x, *, axis, descending: tuple(x.sort(axis, descending)),
    "topk": lambda x, *, k, axis, largest: tuple(x.topk(k, axis, largest)),
    "gather": lambda x, index, *, axis: x.gather(axis, index),
    "index_select": lambda x, index, *, axis: x.index_select(axis, index),
    "scatter_add": lambda x, index, src, *, axis: x.scatter_add(axis, index, src),
    "scatter_reduce": lambda x, index, src, *, axis, reduce, include_self: x.scatter_reduce(
        axis, index, src, reduce, include_self=include_self
    ),
    "reshape": lambda x, *, shape: x.reshape(shape),
    "transpose": lambda x, *, perm: x.permute(perm),
    "broadcast_to": lambda x, *, shape: x.broadcast_to(shape),
    "flip": _flip,
    "slice": _slice,
    "pad": _pad,
    "tril": lambda x, *, diagonal: x.tril(diagonal),
    "concat": lambda xs, *, axis: torch.cat(xs, axis),
    "split": lambda x, *, sections, axis: list(x.split(list(sections), axis)),
}
