"""torch.nn.init."""

import re

from torch import Tensor
from torch.nn import init

from optest.backends._adapter import Kernel, Table, unary, unsupported_if


def _as_weight(x: Tensor) -> Tensor:
    """A view of x with PyTorch's fans: its matrices are [out, in]."""
    unsupported_if(x.ndim < 2, "PyTorch gives no fans below rank 2")
    return x.T if x.ndim == 2 else x


def _xavier(fill: Kernel) -> Kernel:
    def kernel(x: Tensor, *, gain: float) -> Tensor:
        fill(_as_weight(x), gain)
        return x

    return kernel


def _kaiming(fill: Kernel) -> Kernel:
    def kernel(x: Tensor, *, a: float, mode: str, nonlinearity: str) -> Tensor:
        fill(_as_weight(x), a, mode, re.sub(r"conv(\dd)_transpose", r"conv_transpose\1", nonlinearity))
        return x

    return kernel


KERNELS: Table = {
    "constant_": lambda x, *, val: init.constant_(x, val),
    "ones_": unary(init.ones_),
    "zeros_": unary(init.zeros_),
    "eye_": unary(init.eye_),
    "dirac_": lambda x, *, groups: init.dirac_(x, groups),
}

RANDOM_KERNELS: Table = {
    "uniform_": lambda x, *, a, b: init.uniform_(x, a, b),
    "normal_": lambda x, *, mean, std: init.normal_(x, mean, std),
    "trunc_normal_": lambda x, *, mean, std, a, b: init.trunc_normal_(x, mean, std, a, b),
    "xavier_uniform_": _xavier(init.xavier_uniform_),
    "xavier_normal_": _xavier(init.xavier_normal_),
    "kaiming_uniform_": _kaiming(init.kaiming_uniform_),
    "kaiming_normal_": _kaiming(init.kaiming_normal_),
    "orthogonal_": lambda x, *, gain: init.orthogonal_(x, gain),
    "sparse_": lambda x, *, sparsity, std: init.sparse_(x, sparsity, std),
}
