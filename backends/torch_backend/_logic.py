import torch

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "less": binary(torch.less),
    "equal": binary(torch.eq),
    "not_equal": binary(torch.not_equal),
    "less_equal": binary(torch.less_equal),
    "greater": binary(torch.greater),
    "greater_equal": binary(torch.greater_equal),
    "logical_and": binary(torch.logical_and),
    "logical_or": binary(torch.logical_or),
    "logical_xor": binary(torch.logical_xor),
    "logical_not": unary(torch.logical_not),
    "isnan": unary(torch.isnan),
    "isinf": unary(torch.isinf),
    "isfinite": unary(torch.isfinite),
}
