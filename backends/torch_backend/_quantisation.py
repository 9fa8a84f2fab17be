import torch
from torch import Tensor

from optest.backends._adapter import Table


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


KERNELS: Table = {
    "quantize": _quantize,
    "dequantize": _dequantize,
}

OPTIONS = {"quantize": {"dtypes": ["float32"]}, "dequantize": {"dtypes": ["float32"]}}
