import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table, unsupported_if
from optest.backends.torch_backend._quantisation import repeated
from optest.backends.torch_backend._support import DTYPES, dtype_of


def _scaled_matmul(
    x: Tensor,
    y: Tensor,
    x_scale: Tensor,
    y_scale: Tensor,
    bias: Tensor | None,
    *,
    block_size: int,
    out_dtype: np.dtype,
) -> Tensor:
    by_row = x_scale.shape == (len(x), 1) and y_scale.shape == (1, y.shape[1])
    if by_row or x_scale.ndim == y_scale.ndim == 0:
        is_dense = x_scale.is_contiguous() and y_scale.is_contiguous()
        unsupported_if(not is_dense, "_scaled_mm takes contiguous scales")
        return torch._scaled_mm(x, y, x_scale, y_scale, bias, out_dtype=dtype_of(out_dtype))
    # Scales by block are for some GPUs only, each with a layout of its own.
    out = _scaled(x, x_scale, block_size) @ _scaled(y, y_scale, block_size)
    return (out if bias is None else out + bias).to(dtype_of(out_dtype))


def _scaled(x: Tensor, scale: Tensor, block_size: int) -> Tensor:
    for axis in range(scale.ndim):
        if scale.shape[axis] not in (1, x.shape[axis]):
            scale = repeated(scale, block_size, axis, x.shape[axis])
    return x.float() * scale


def _nibbles(x: Tensor) -> Tensor:
    """PyTorch has names for the 4-bit integers, and no arithmetic."""
    codes = x.view(torch.int8) & 15
    return codes if x.dtype == torch.uint4 else (codes ^ 8) - 8


def _int4_matmul(
    x: Tensor, weight: Tensor, scale: Tensor, zero_point: Tensor | None, *, group_size: int
) -> Tensor:
    # Its fused kernels take other zero points, and weights that are packed for one device.
    k, middle = weight.shape[1], 8 if weight.dtype == torch.uint4 else 0
    zero = middle if zero_point is None else repeated(_nibbles(zero_point), group_size, 1, k)
    return functional.linear(x, (_nibbles(weight) - zero) * repeated(scale, group_size, 1, k))


KERNELS: Table = {
    "int8_matmul": lambda x, y: torch._int_mm(x, y),
    "scaled_matmul": _scaled_matmul,
    "int4_matmul": _int4_matmul,
}

# Where the table composes an op, a bad call need not reach PyTorch.
OPTIONS = {"int4_matmul": {"dtypes": [*DTYPES, "int4", "uint4"], "rejects": None}}
