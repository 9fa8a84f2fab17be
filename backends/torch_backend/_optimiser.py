import torch
from torch import Tensor
from torch.optim.adamw import adamw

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
    steps_taken = torch.tensor(step - 1.0)
    settings = {"lr": lr, "beta1": beta1, "beta2": beta2, "eps": eps, "weight_decay": weight_decay}
    adamw([param], [grad], [m], [v], [], [steps_taken], amsgrad=False, maximize=False, **settings)
    return param, m, v


KERNELS: Table = {
    "adamw_": _adamw,
}
