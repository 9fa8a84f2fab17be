import torch
from torch import Tensor
from torch.nn.utils import clip_grad_norm_
from torch.optim.adam import adam
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from optest.backends._adapter import Kernel, Table


def _adaptive(update: Kernel) -> Kernel:
    def kernel(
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
        steps_taken = torch.tensor(step - 1.0)
        settings = {"lr": lr, "beta1": beta1, "beta2": beta2, "eps": eps, "weight_decay": weight_decay}
        update([param], [grad], [m], [v], [], [steps_taken], amsgrad=False, maximize=False, **settings)
        return param, m, v

    return kernel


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
    buffers: list[Tensor | None] = [None if first_step else momentum_buffer]
    settings = {"lr": lr, "momentum": momentum, "dampening": dampening, "weight_decay": weight_decay}
    sgd([param], [grad], buffers, nesterov=nesterov, maximize=False, **settings)
    if first_step and buffers[0] is not None:  # PyTorch makes the buffer on that step.
        momentum_buffer.copy_(buffers[0])
    return param, momentum_buffer


def _clip_grad_norm(grads: list[Tensor], *, max_norm: float, norm_type: float) -> Tensor:
    params = [torch.empty_like(grad) for grad in grads]
    for param, grad in zip(params, grads, strict=True):
        param.grad = grad
    return clip_grad_norm_(params, max_norm, norm_type)


KERNELS: Table = {
    "adamw_": _adaptive(adamw),
    "adam_": _adaptive(adam),
    "sgd_": _sgd,
    "clip_grad_norm_": _clip_grad_norm,
}
