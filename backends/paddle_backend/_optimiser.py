import paddle
from paddle import Tensor, _C_ops

from optest.backends._adapter import Table


def _adamw(
    param: Tensor,
    grad: Tensor,
    m: Tensor,
    v: Tensor,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    step: int,
) -> tuple[Tensor, ...]:
    # The optimiser class keeps m and v to itself, so this is the call that it makes.
    rate, *powers = (paddle.full([1], value, param.dtype) for value in (lr, beta1**step, beta2**step))
    tensors = (param, grad, rate, m, v, None, *powers, None, None)
    _C_ops.adamw_(*tensors, beta1, beta2, eps, 1.0, weight_decay, True, False, 1000, False, False, False)
    return param, m, v


KERNELS: Table = {
    "adamw_": _adamw,
}

# A bare kernel: the optimiser class has the checks.
OPTIONS = {"adamw_": {"rejects": None}}
