from typing import Any

import paddle
from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Table, unsupported_if


def _batch_norm(x: Tensor, mean: Any, var: Any, weight: Any, bias: Any, *, eps: float) -> Tensor:
    is_training = mean is None and var is None
    if is_training:  # Running statistics are required, though they play no part in the output.
        dtype = "float64" if x.dtype == paddle.float64 else "float32"
        mean, var = paddle.zeros([x.shape[1]], dtype), paddle.ones([x.shape[1]], dtype)
    return functional.batch_norm(x, mean, var, weight, bias, is_training, epsilon=eps)


def _training(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Any,
    bias: Any,
    *,
    momentum: float,
    eps: float,
    unbiased: bool,
) -> Tensor:
    unsupported_if(unbiased, "Paddle's running variance is the biased one")
    return functional.batch_norm(x, running_mean, running_var, weight, bias, True, 1 - momentum, eps)


KERNELS: Table = {
    "group_norm": lambda x, weight, bias, *, groups, eps: functional.group_norm(x, groups, eps, weight, bias),
    "batch_norm": _batch_norm,
    "instance_norm": lambda x, weight, bias, *, eps: functional.instance_norm(
        x, weight=weight, bias=bias, eps=eps
    ),
    "batch_norm_training": _training,
}

UNORDERED = ["group_norm"]
