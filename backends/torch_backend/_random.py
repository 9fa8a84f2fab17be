import torch

from optest.backends._adapter import Table

RANDOM_KERNELS: Table = {
    "dropout": lambda x, *, p: torch.native_dropout(x, p, True),
}
