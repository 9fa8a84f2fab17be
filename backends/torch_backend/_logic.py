import torch

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "less": binary(torch.less),
    "equal": binary(torch.eq),
}
