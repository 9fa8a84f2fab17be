from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "mse_loss": lambda x, target, *, reduction: functional.mse_loss(x, target, reduction=reduction),
    "l1_loss": lambda x, target, *, reduction: functional.l1_loss(x, target, reduction=reduction),
    "huber_loss": lambda x, target, *, reduction, delta: functional.huber_loss(x, target, reduction, delta),
}
