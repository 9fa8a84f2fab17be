import torch

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "tan": unary(torch.tan),
    "asin": unary(torch.asin),
    "acos": unary(torch.acos),
    "atan": unary(torch.atan),
    "sinh": unary(torch.sinh),
    "cosh": unary(torch.cosh),
    "asinh": unary(torch.asinh),
    "acosh": unary(torch.acosh),
    "atanh": unary(torch.atanh),
    "atan2": binary(torch.atan2),
    "hypot": binary(torch.hypot),
}
