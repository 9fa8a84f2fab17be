"""Arithmetic, reductions, indexing and movement."""

from typing import Any

import paddle
from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Axis, Kernel, Table, binary, unary, unsupported_if

_UNARY = "abs negative sign floor ceil round reciprocal sqrt rsqrt exp expm1 log log1p sin cos tanh erf"
_BINARY = "add subtract multiply divide floor_divide remainder pow maximum minimum logaddexp equal matmul"


def _reduce(function: Kernel, x: Tensor, axis: Axis, keepdims: bool, **keywords: Any) -> Tensor:
    if axis == ():  # Paddle reads this as every axis.
        return function(x.unsqueeze(0), axis=0, **keywords)
    return function(x, axis=axis, keepdim=keepdims, **keywords)


def _reduction(function: Kernel) -> Kernel:
    return lambda x, *, axis, keepdims: _reduce(function, x, axis, keepdims)


def _widened(x: Tensor) -> str | None:
    """The dtype to ask for, as Paddle keeps a narrow integer where the catalogue has int64."""
    return None if x.is_floating_point() else "int64"


def _sort(x: Tensor, *, axis: int, descending: bool) -> tuple[Tensor, Tensor]:
    return paddle.sort(x, axis, descending), paddle.argsort(x, axis, descending)


def _slice(x: Tensor, *, axis: int, start: int | None, stop: int | None, step: int) -> Tensor:
    parts = [slice(None)] * x.ndim
    parts[axis] = slice(start, stop, step)
    return x[tuple(parts)]


def _pad(x: Tensor, *, widths: tuple[int, ...], mode: str, value: float) -> Tensor:
    if mode == "constant":
        unsupported_if(min(widths, default=0) < 0, "Paddle's padding does not crop")
        return functional.pad(x, list(widths), mode, value)
    unsupported_if(not 3 <= x.ndim <= 5 or any(widths[:4]), f"{mode} padding takes [N, C, one to three axes]")
    last_first = [width for at in range(len(widths) - 2, 2, -2) for width in widths[at : at + 2]]
    return functional.pad(x, last_first, mode)


KERNELS: Table = {
    **{op: unary(getattr(paddle, op)) for op in _UNARY.split()},
    **{op: binary(getattr(paddle, op)) for op in _BINARY.split()},
    "cast": lambda x, *, dtype: paddle.cast(x, dtype.name),
    "less": binary(paddle.less_than),
    "where": lambda condition, x, y: paddle.where(condition, x, y),
    "clip": lambda x, *, min, max: paddle.clip(x, min, max),
    "sum": lambda x, *, axis, keepdims: _reduce(paddle.sum, x, axis, keepdims, dtype=_widened(x)),
    "mean": _reduction(paddle.mean),
    "prod": lambda x, *, axis, keepdims: _reduce(paddle.prod, x, axis, keepdims, dtype=_widened(x)),
    # max and min give each tied element the whole cotangent; amax and amin share it out.
    "max": _reduction(paddle.amax),
    "min": _reduction(paddle.amin),
    "argmax": _reduction(paddle.argmax),
    "argmin": _reduction(paddle.argmin),
    "logsumexp": _reduction(paddle.logsumexp),
    "var": lambda x, *, axis, keepdims, correction: _reduce(
        paddle.var, x, axis, keepdims, correction=correction
    ),
    "cumsum": lambda x, *, axis: paddle.cumsum(x, axis, _widened(x)),
    "cumprod": lambda x, *, axis: paddle.cumprod(x, axis, dtype=_widened(x)),
    "logcumsumexp": lambda x, *, axis: paddle.logcumsumexp(x, axis),
    "sort": _sort,
    "topk": lambda x, *, k, axis, largest: tuple(paddle.topk(x, k, axis, largest)),
    "gather": lambda x, index, *, axis: paddle.take_along_axis(x, index, axis, broadcast=False),
    "index_select": lambda x, index, *, axis: paddle.index_select(x, index, axis),
    "scatter_add": lambda x, index, src, *, axis: paddle.scatter_add(x, axis, index, src),
    "scatter_reduce": lambda x, index, src, *, axis, reduce, include_self: paddle.scatter_reduce(
        x, axis, index, src, reduce, include_self=include_self
    ),
    "reshape": lambda x, *, shape: paddle.reshape(x, list(shape)),
    "transpose": lambda x, *, perm: paddle.transpose(x, list(perm)),
    "broadcast_to": lambda x, *, shape: paddle.broadcast_to(x, list(shape)),
    "flip": lambda x, *, axis: paddle.flip(x, list(range(x.ndim)) if axis is None else axis),
    "slice": _slice,
    "pad": _pad,
    "tril": lambda x, *, diagonal: paddle.tril(x, diagonal),
    "concat": lambda xs, *, axis: paddle.concat(xs, axis),
    "split": lambda x, *, sections, axis: list(paddle.split(x, list(sections), axis)),
}
