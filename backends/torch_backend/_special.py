import torch

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "erfc": unary(torch.erfc),
    "erfinv": unary(torch.erfinv),
    "lgamma": unary(torch.lgamma),
}
