import torch
from torch.nn import functional

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "matmul": binary(torch.matmul),
    "linear": lambda x, weight, bias: functional.linear(x, weight, bias),
    "addmm": lambda x, mat1, mat2, *, beta, alpha: torch.addmm(x, mat1, mat2, beta=beta, alpha=alpha),
}
