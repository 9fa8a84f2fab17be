import math

import paddle
from paddle import Tensor, _C_ops

from optest.backends._adapter import Table, unsupported_if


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


def _adam(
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
    rate, *powers = (paddle.full([1], value, param.dtype) for value in (lr, beta1**step, beta2**step))
    tensors = (param, _decayed(grad, param, weight_decay), rate, m, v, None, *powers, None, None)
    _C_ops.adam_(*tensors, beta1, beta2, eps, False, 1000, False, False, False)
    return param, m, v


def _sgd(
    param: Tensor,
    grad: Tensor,
    momentum_buffer: Tensor,
    *,
    lr: float,
    momentum: float,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
    first_step: bool,
) -> tuple[Tensor, Tensor]:
    unsupported_if(dampening != 0, "Paddle's momentum has no dampening")
    rate, grad = paddle.full([1], lr, param.dtype), _decayed(grad, param, weight_decay)
    if momentum:
        velocity = momentum_buffer.zero_() if first_step else momentum_buffer
        _C_ops.momentum_(param, grad, velocity, rate, None, momentum, nesterov, "", 0.0, False, 1.0)
    else:
        _C_ops.sgd_(param, rate, grad, None, False)
    return param, momentum_buffer


def _decayed(grad: Tensor, param: Tensor, weight_decay: float) -> Tensor:
    """As the regulariser L2Decay leaves it."""
    return grad + paddle.scale(param, weight_decay) if weight_decay else grad


def _clip_grad_norm(grads: list[Tensor], *, max_norm: float, norm_type: float) -> Tensor:
    # It takes parameters, and replaces their gradients.
    unsupported_if(norm_type not in (1, 2, math.inf), "Paddle clips by the norms of order 1, 2 and inf")
    params = [paddle.zeros_like(grad) for grad in grads]
    for param, grad in zip(params, grads, strict=True):
        param.stop_gradient = False
        param.grad = grad
    total = paddle.nn.utils.clip_grad_norm_(params, max_norm, norm_type)
    for param, grad in zip(params, grads, strict=True):
        if grad.ndim:
            grad[...] = param.grad
        else:  # A scalar cannot be assigned to by index.
            paddle.assign(param.grad, grad)
    return total


KERNELS: Table = {
    "adamw_": _adamw,
    "adam_": _adam,
    "sgd_": _sgd,
    "clip_grad_norm_": _clip_grad_norm,
}

# Bare kernels: the optimiser classes have the checks.
OPTIONS = {"adamw_": {"rejects": None}, "adam_": {"rejects": None}, "sgd_": {"rejects": None}}
