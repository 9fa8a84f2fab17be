"""The ops of neural networks."""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adamw import adamw

import optest
from optest.backends._adapter import Pair, Table, unary, unsupported_if


def _embedding(
    x: Tensor,
    weight: Tensor,
    *,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    sparse: bool,
    scale_grad_by_freq: bool,
) -> Tensor:
    out = functional.embedding(x, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
    if padding_idx is None:
        return out
    # PyTorch returns the stored padding row. The cotangent passes untouched, for its own kernel to drop.
    with torch.no_grad():
        out.masked_fill_((x == padding_idx % len(weight))[..., None], 0)
    return out


def _embedding_bag(x: optest.Ragged, weight: Tensor, *, mode: str, scale_grad_by_freq: bool) -> Tensor:
    unsupported_if(mode == "max" and scale_grad_by_freq, "max mode does not scale gradients by frequency")
    offsets = x.data.new_tensor([*accumulate(x.lengths, initial=0)])
    return functional.embedding_bag(
        x.data, weight, offsets, mode=mode, scale_grad_by_freq=scale_grad_by_freq, include_last_offset=True
    )


def _attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, *, causal: bool, scale: float | None
) -> Tensor:
    unsupported_if(causal and mask is not None, "PyTorch takes a mask or is_causal, not both")
    return functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=causal, scale=scale, enable_gqa=q.shape[1] != k.shape[1]
    )


def _conv2d(
    x: Tensor, weight: Tensor, bias: Any, *, stride: Pair, padding: Pair | str, dilation: Pair, groups: int
) -> Tensor:
    unsupported_if(padding == "same" and stride not in (1, (1,), (1, 1)), "'same' padding takes no stride")
    return functional.conv2d(x, weight, bias, stride, padding, dilation, groups)


def _interpolate(x: Tensor, *, size: Pair, mode: str, align_corners: bool) -> Tensor:
    return functional.interpolate(x, size, mode=mode, align_corners=align_corners or None)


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


def _adamw(
    param: Tensor,
    grad: Tensor,
    m: Tensor,
    v: Tensor,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    step: int,
) -> tuple[Tensor, ...]:
    steps_taken = torch.tensor(step - 1.0)
    settings = {"lr": lr, "beta1": beta1, "beta2": beta2, "eps": eps, "weight_decay": weight_decay}
    adamw([param], [grad], [m], [v], [], [steps_taken], amsgrad=False, maximize=False, **settings)
    return param, m, v


KERNELS: Table = {
    "relu": unary(torch.relu),
    "sigmoid": unary(torch.sigmoid),
    "log_sigmoid": unary(functional.logsigmoid),
    "silu": unary(functional.silu),
    "softplus": unary(functional.softplus),
    "hardswish": unary(functional.hardswish),
    "gelu": lambda x, *, approximate: functional.gelu(x, approximate=approximate),
    "leaky_relu": lambda x, *, negative_slope: functional.leaky_relu(x, negative_slope),
    "elu": lambda x, *, alpha: functional.elu(x, alpha),
    "celu": lambda x, *, alpha: functional.celu(x, alpha),
    "glu": lambda x, *, axis: functional.glu(x, axis),
    "softmax": lambda x, *, axis: x.softmax(axis),
    "log_softmax": lambda x, *, axis: x.log_softmax(axis),
    "layer_norm": lambda x, weight, bias, *, eps: functional.layer_norm(x, x.shape[-1:], weight, bias, eps),
    "rms_norm": lambda x, weight, *, eps: functional.rms_norm(x, x.shape[-1:], weight, eps),
    "group_norm": lambda x, weight, bias, *, groups, eps: torch.group_norm(x, groups, weight, bias, eps),
    "batch_norm": lambda x, mean, var, weight, bias, *, eps: torch.batch_norm(
        x, weight, bias, mean, var, mean is None, 0, eps, torch.backends.cudnn.enabled
    ),
    "cross_entropy": lambda logits, target, weight, *, ignore_index, label_smoothing, reduction: (
        functional.cross_entropy(
            logits,
            target,
            weight,
            ignore_index=ignore_index,
            label_smoothing=label_smoothing,
            reduction=reduction,
        )
    ),
    "binary_cross_entropy_with_logits": lambda logits, target, *, reduction: (
        functional.binary_cross_entropy_with_logits(logits, target, reduction=reduction)
    ),
    "linear": lambda x, weight, bias: functional.linear(x, weight, bias),
    "attention": _attention,
    "conv2d": _conv2d,
    "conv_transpose2d": lambda x, weight, bias, *, stride, padding, output_padding, dilation, groups: (
        functional.conv_transpose2d(x, weight, bias, stride, padding, output_padding, groups, dilation)
    ),
    "max_pool2d": lambda x, *, kernel_size, stride, padding, dilation, ceil_mode: functional.max_pool2d(
        x, kernel_size, stride, padding, dilation, ceil_mode
    ),
    "avg_pool2d": lambda x, *, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override: (
        functional.avg_pool2d(x, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    ),
    "adaptive_avg_pool2d": lambda x, *, output_size: functional.adaptive_avg_pool2d(x, output_size),
    "interpolate": _interpolate,
    "embedding": _embedding,
    "embedding_renorm_": lambda x, weight, *, max_norm, norm_type: torch.embedding_renorm_(
        weight, x, max_norm, norm_type
    ),
    "embedding_bag": _embedding_bag,
    "adamw_": _adamw,
    "quantize": _quantize,
    "dequantize": _dequantize,
}

RANDOM_KERNELS: Table = {"dropout": lambda x, *, p: torch.native_dropout(x, p, True)}
