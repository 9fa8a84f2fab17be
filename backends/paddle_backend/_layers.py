"""The ops of neural networks."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops
from paddle.nn import functional

from optest.backends._adapter import (
    Pair,
    Table,
    binary,
    pair,
    require_output_padding_below_stride,
    unary,
    unsupported_if,
)


def _batch_norm(x: Tensor, mean: Any, var: Any, weight: Any, bias: Any, *, eps: float) -> Tensor:
    is_training = mean is None and var is None
    if is_training:  # Running statistics are required, though they play no part in the output.
        dtype = "float64" if x.dtype == paddle.float64 else "float32"
        mean, var = paddle.zeros([x.shape[1]], dtype), paddle.ones([x.shape[1]], dtype)
    return functional.batch_norm(x, mean, var, weight, bias, is_training, epsilon=eps)


def _attention(q: Tensor, k: Tensor, v: Tensor, mask: Any, *, causal: bool, scale: float | None) -> Tensor:
    unsupported_if(causal and mask is not None, "Paddle takes a mask or is_causal, not both")
    swap = [0, 2, 1, 3]  # Paddle's order is [batch, length, heads, width].
    q, k, v = (x.transpose(swap) for x in (q, k, v))
    return functional.scaled_dot_product_attention(q, k, v, mask, is_causal=causal, scale=scale).transpose(
        swap
    )


def _cross_entropy(
    logits: Tensor, target: Tensor, weight: Any, *, ignore_index: int, label_smoothing: float, reduction: str
) -> Tensor:
    is_reweighted = label_smoothing > 0 and weight is not None
    unsupported_if(is_reweighted, "Paddle gives a smoothed loss one weight, not one for each class")
    out = functional.cross_entropy(
        logits, target, weight, ignore_index, reduction, label_smoothing=label_smoothing
    )
    return out.squeeze(1) if out.ndim == 2 else out  # Smoothed losses come as a column.


def _conv_transpose2d(
    x: Tensor,
    weight: Tensor,
    bias: Any,
    *,
    stride: Pair,
    padding: Pair,
    output_padding: Pair,
    dilation: Pair,
    groups: int,
) -> Tensor:
    require_output_padding_below_stride(output_padding, stride, dilation)
    return functional.conv2d_transpose(x, weight, bias, stride, padding, output_padding, dilation, groups)


def _without_idle_windows(out: Tensor, x: Tensor, stride: Pair, padding: Pair) -> Tensor:
    """Under ceil_mode, Paddle keeps a last window that starts in the padding."""
    rows, columns = (
        math.ceil((extent + margin) / step)
        for extent, margin, step in zip(x.shape[2:], pair(padding), pair(stride), strict=True)
    )
    return out[:, :, :rows, :columns] if out.shape[2] > rows or out.shape[3] > columns else out


def _max_pool2d(
    x: Tensor, *, kernel_size: Pair, stride: Pair | None, padding: Pair, ceil_mode: bool
) -> Tensor:
    out = functional.max_pool2d(x, kernel_size, stride, padding, ceil_mode=ceil_mode)
    return _without_idle_windows(out, x, stride or kernel_size, padding)


def _avg_pool2d(
    x: Tensor,
    *,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> Tensor:
    exclusive = not count_include_pad
    out = functional.avg_pool2d(x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override)
    return _without_idle_windows(out, x, stride or kernel_size, padding)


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
    # The optimiser class keeps m and v to itself, so this is the call that it makes.
    rate, *powers = (paddle.full([1], value, param.dtype) for value in (lr, beta1**step, beta2**step))
    tensors = (param, grad, rate, m, v, None, *powers, None, None)
    _C_ops.adamw_(*tensors, beta1, beta2, eps, 1.0, weight_decay, True, False, 1000, False, False, False)
    return param, m, v


def _dropout(x: Tensor, *, p: float, seed: int) -> tuple[Tensor, Tensor]:
    # Paddle keeps the mask to itself, so it is read from the same draw on ones.
    program = paddle.static.default_main_program()  # Its seed, if set, fixes the draw in eager mode too.
    before, program.random_seed = program.random_seed, seed
    try:
        return functional.dropout(x, p), functional.dropout(paddle.ones_like(x), p).astype("bool")
    finally:
        program.random_seed = before


KERNELS: Table = {
    **{
        op: unary(getattr(functional, op))
        for op in ["relu", "sigmoid", "log_sigmoid", "silu", "softplus", "hardswish"]
    },
    "gelu": lambda x, *, approximate: functional.gelu(x, approximate),
    "leaky_relu": lambda x, *, negative_slope: functional.leaky_relu(x, negative_slope),
    "elu": lambda x, *, alpha: functional.elu(x, alpha),
    "celu": lambda x, *, alpha: functional.celu(x, alpha),
    "glu": lambda x, *, axis: functional.glu(x, axis),
    "swiglu": binary(functional.swiglu),
    "softmax": lambda x, *, axis: functional.softmax(x, axis),
    "log_softmax": lambda x, *, axis: functional.log_softmax(x, axis),
    "layer_norm": lambda x, weight, bias, *, eps: functional.layer_norm(x, x.shape[-1], weight, bias, eps),
    "rms_norm": lambda x, weight, *, eps: functional.rms_norm(x, [x.shape[-1]], weight, eps)[0],
    "group_norm": lambda x, weight, bias, *, groups, eps: functional.group_norm(x, groups, eps, weight, bias),
    "batch_norm": _batch_norm,
    "cross_entropy": _cross_entropy,
    "binary_cross_entropy_with_logits": lambda logits, target, *, reduction: (
        functional.binary_cross_entropy_with_logits(logits, target, reduction=reduction)
    ),
    "linear": lambda x, weight, bias: functional.linear(x, weight.T, bias),
    "attention": _attention,
    "conv2d": lambda x, weight, bias, *, stride, padding, dilation, groups: functional.conv2d(
        x, weight, bias, stride, padding, dilation, groups
    ),
    "conv_transpose2d": _conv_transpose2d,
    "max_pool2d": _max_pool2d,
    "avg_pool2d": _avg_pool2d,
    "adaptive_avg_pool2d": lambda x, *, output_size: functional.adaptive_avg_pool2d(x, output_size),
    "interpolate": lambda x, *, size, mode, align_corners: functional.interpolate(
        x, pair(size), mode=mode, align_corners=align_corners
    ),
    "embedding": lambda x, weight, *, padding_idx, max_norm, norm_type, sparse, scale_grad_by_freq: (
        functional.embedding(x, weight, padding_idx, max_norm, norm_type, sparse, scale_grad_by_freq)
    ),
    "embedding_renorm_": lambda x, weight, *, max_norm, norm_type: functional.embedding_renorm_(
        x, weight, max_norm, norm_type
    ),
    "adamw_": _adamw,
    "dropout": _dropout,
}
