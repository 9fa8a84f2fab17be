import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table
from optest.backends.torch_backend._support import dtype_of


def _quantize(x: Tensor, scale: Tensor, zero_point: Tensor, *, axis: int | None) -> Tensor:
    if axis is None:
        return torch.quantize_per_tensor(x, scale, zero_point, torch.qint8).int_repr()
    return torch.quantize_per_channel(x, scale, zero_point, _from_front(x, axis), torch.qint8).int_repr()


def _dequantize(x: Tensor, scale: Tensor, zero_point: Tensor, *, axis: int | None) -> Tensor:
    if axis is None:
        return torch._make_per_tensor_quantized_tensor(x, scale.item(), zero_point.item()).dequantize()
    return torch._make_per_channel_quantized_tensor(x, scale, zero_point, _from_front(x, axis)).dequantize()


def _from_front(x: Tensor, axis: int) -> int:
    return axis + x.ndim if axis < 0 else axis


def repeated(shared: Tensor, size: int, axis: int, extent: int) -> Tensor:
    """What each block of `size` elements shares, for each of the `extent` elements."""
    if shared.shape[axis] != -(-extent // size):
        raise ValueError(f"{shared.shape[axis]} blocks of {size} do not make {extent} elements")
    return shared.repeat_interleave(size, axis).narrow(axis, 0, extent)


def _block_quantize(x: Tensor, *, block_size: int, axis: int, dtype: np.dtype) -> tuple[Tensor, Tensor]:
    """PyTorch has the dtypes of the microscaling formats and their casts, and no call for a whole block."""
    rows, largest = x.float().movedim(axis, -1), torch.finfo(dtype_of(dtype)).max
    padded = functional.pad(rows, (0, -rows.shape[-1] % block_size))
    peaks = padded.unflatten(-1, (padded.shape[-1] // block_size, block_size)).abs().amax(-1)
    powers = torch.exp2((peaks.frexp().exponent - math.frexp(largest)[1]).clamp(min=-127).double())
    scale = powers.where(peaks.isfinite(), math.nan).movedim(-1, axis).to(torch.float8_e8m0fnu)
    steps = x / repeated(scale.float(), block_size, axis, x.shape[axis])
    return steps.clamp(-largest, largest).to(dtype_of(dtype)), scale.view(torch.uint8)


def _block_dequantize(x: Tensor, scale: Tensor, *, block_size: int, axis: int, dtype: np.dtype) -> Tensor:
    factors = repeated(scale.view(torch.float8_e8m0fnu).float(), block_size, axis, x.shape[axis])
    return (x.float() * factors).to(dtype_of(dtype))


KERNELS: Table = {
    "quantize": _quantize,
    "dequantize": _dequantize,
    "block_quantize": _block_quantize,
    "block_dequantize": _block_dequantize,
}

OPTIONS = {"quantize": {"dtypes": ["float32"]}, "dequantize": {"dtypes": ["float32"]}}
