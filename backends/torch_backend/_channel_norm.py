import torch
from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "group_norm": lambda x, weight, bias, *, groups, eps: torch.group_norm(x, groups, weight, bias, eps),
    "batch_norm": lambda x, mean, var, weight, bias, *, eps: torch.batch_norm(
        x, weight, bias, mean, var, mean is None, 0, eps, torch.backends.cudnn.enabled
    ),
    "instance_norm": lambda x, weight, bias, *, eps: functional.instance_norm(
        x, weight=weight, bias=bias, eps=eps
    ),
    "batch_norm_training": lambda x, running_mean, running_var, weight, bias, *, momentum, eps: (
        functional.batch_norm(x, running_mean, running_var, weight, bias, True, momentum, eps)
    ),
}
