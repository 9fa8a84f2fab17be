import torch

from optest.backends._adapter import Table

KERNELS: Table = {
    "group_norm": lambda x, weight, bias, *, groups, eps: torch.group_norm(x, groups, weight, bias, eps),
    "batch_norm": lambda x, mean, var, weight, bias, *, eps: torch.batch_norm(
        x, weight, bias, mean, var, mean is None, 0, eps, torch.backends.cudnn.enabled
    ),
}
