import torch

from optest.backends._adapter import Table

KERNELS: Table = {
    "unique": lambda x: torch.unique(x, return_inverse=True, return_counts=True),
    "searchsorted": lambda x, values, sorter, *, side: torch.searchsorted(
        x, values, side=side, sorter=sorter
    ),
}
