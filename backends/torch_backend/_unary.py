import torch

from optest.backends._adapter import Table, unary
from optest.backends.torch_backend._support import dtype_of

KERNELS: Table = {
    "abs": unary(torch.abs),
    "negative": unary(torch.negative),
    "sign": lambda x: x.sgn() if x.is_complex() else x.sign(),
    "floor": unary(torch.floor),
    "ceil": unary(torch.ceil),
    "round": unary(torch.round),
    "reciprocal": unary(torch.reciprocal),
    "sqrt": unary(torch.sqrt),
    "rsqrt": unary(torch.rsqrt),
    "exp": unary(torch.exp),
    "expm1": unary(torch.expm1),
    "log": unary(torch.log),
    "log1p": unary(torch.log1p),
    "sin": unary(torch.sin),
    "cos": unary(torch.cos),
    "tanh": unary(torch.tanh),
    "erf": unary(torch.erf),
    "cast": lambda x, *, dtype: x.to(dtype_of(dtype)),
    "square": unary(torch.square),
    "trunc": unary(torch.trunc),
    "log2": unary(torch.log2),
    "log10": unary(torch.log10),
    "exp2": unary(torch.exp2),
    "nan_to_num": lambda x, *, nan, posinf, neginf: torch.nan_to_num(
        x, nan=nan, posinf=posinf, neginf=neginf
    ),
}
