from typing import Any

import paddle
from paddle import Tensor

from optest.backends._adapter import Axis, Kernel, Table, unsupported_if
from optest.backends.paddle_backend._support import total_dtype


def _reduce(function: Kernel, x: Tensor, axis: Axis, keepdims: bool, **keywords: Any) -> Tensor:
    if axis == ():  # Paddle reads this as every axis.
        return function(x.unsqueeze(0), axis=0, **keywords)
    return function(x, axis=axis, keepdim=keepdims, **keywords)


def _reduction(function: Kernel) -> Kernel:
    return lambda x, *, axis, keepdims: _reduce(function, x, axis, keepdims)


def _std(x: Tensor, *, axis: Axis, keepdims: bool, correction: float) -> Tensor:
    unsupported_if(correction not in (0, 1), "paddle.std takes a correction of 0 or 1")
    return _reduce(paddle.std, x, axis, keepdims, unbiased=bool(correction))


KERNELS: Table = {
    "sum": lambda x, *, axis, keepdims: _reduce(paddle.sum, x, axis, keepdims, dtype=total_dtype(x)),
    "mean": _reduction(paddle.mean),
    "prod": lambda x, *, axis, keepdims: _reduce(paddle.prod, x, axis, keepdims, dtype=total_dtype(x)),
    # max and min give each tied element the whole cotangent; amax and amin share it out.
    "max": _reduction(paddle.amax),
    "min": _reduction(paddle.amin),
    "argmax": _reduction(paddle.argmax),
    "argmin": _reduction(paddle.argmin),
    "logsumexp": _reduction(paddle.logsumexp),
    "var": lambda x, *, axis, keepdims, correction: _reduce(
        paddle.var, x, axis, keepdims, correction=correction
    ),
    "std": _std,
}
