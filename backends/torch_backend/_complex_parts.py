import torch

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "real": unary(torch.real),
    "imag": unary(torch.imag),
    "conj": unary(torch.conj),
    "angle": unary(torch.angle),
}
