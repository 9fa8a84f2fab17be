import torch

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "bitwise_and": binary(torch.bitwise_and),
    "bitwise_or": binary(torch.bitwise_or),
    "bitwise_xor": binary(torch.bitwise_xor),
    "bitwise_not": unary(torch.bitwise_not),
    "shift_left": binary(torch.bitwise_left_shift),
    "shift_right": binary(torch.bitwise_right_shift),
}
