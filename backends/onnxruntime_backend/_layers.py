"""The ops of neural networks."""

import math
from typing import Any

import numpy as np

from optest.backends._adapter import Pair, Table, pair, require_output_padding_below_stride, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._arrays import reshaped
from optest.backends.onnxruntime_backend._graph import Constant, Output, full, ints, node, several, type_code


def _affine(x: Array, axis: int, weight: Any, bias: Any) -> tuple[Any, Any]:
    """ONNX requires a weight, and mostly a bias."""
    shape = x.shape[axis:][:1]
    return (
        full(shape, 1, x.dtype) if weight is None else weight,
        full(shape, 0, x.dtype) if bias is None else bias,
    )


def _stash_type(x: Array) -> int:
    """The type for a norm's statistics, which is otherwise float32 even for float64."""
    return type_code(np.dtype(np.float64 if x.dtype == np.float64 else np.float32))


def _row_norm(operator: str, x: Array, *parameters: Any, eps: float) -> Output:
    unsupported_if(x.shape[-1:] == (0,), f"{operator} takes rows of at least one element")
    return node(operator, x, *parameters, epsilon=float(eps), stash_type=_stash_type(x))


def _batch_norm(x: Array, mean: Any, var: Any, weight: Any, bias: Any, *, eps: float) -> Output:
    is_training = mean is None and var is None
    if is_training:  # Running statistics are required, though they play no part in the output.
        # They are fed, since they are updated in place, and equal constants would share that memory.
        var, mean = (constant.array for constant in _affine(x, 1, None, None))
    inputs = (x, *_affine(x, 1, weight, bias), mean, var)
    count = 3 if is_training else 1
    return several(count, "BatchNormalization", *inputs, epsilon=float(eps), training_mode=is_training)[0]


def _linear(x: Array, weight: Array, bias: Any) -> Output:
    rows = reshaped(x, [math.prod(x.shape[:-1]), *x.shape[-1:]])
    return reshaped(node("Gemm", rows, weight, bias, transB=1), x.shape[:-1] + weight.shape[:1])


def _attention(q: Array, k: Array, v: Array, mask: Any, *, causal: bool, scale: float | None) -> Output:
    return node("Attention", q, k, v, mask, is_causal=causal, scale=None if scale is None else float(scale))


def _rope(x: Array, cos: Array, sin: Array, *, interleaved: bool) -> Output:
    positions = ints(np.indices(x.shape[:1] + x.shape[2:3])[-1])
    return node("RotaryEmbedding", x, cos, sin, positions, interleaved=interleaved)


def _window(stride: Pair, padding: Pair | str, dilation: Pair = 1) -> dict[str, Any]:
    steps = {"strides": pair(stride), "dilations": pair(dilation)}
    if isinstance(padding, str):
        return steps | {"auto_pad": {"same": "SAME_UPPER"}.get(padding, padding.upper())}
    return steps | {"pads": 2 * pair(padding)}


def _conv_transpose2d(
    x: Array,
    weight: Array,
    bias: Any,
    *,
    stride: Pair,
    padding: Pair,
    output_padding: Pair,
    dilation: Pair,
    groups: int,
) -> Output:
    require_output_padding_below_stride(output_padding, stride, dilation)
    window = _window(stride, padding, dilation)
    return node("ConvTranspose", x, weight, bias, group=groups, output_padding=pair(output_padding), **window)


def _pool(
    operator: str, x: Array, kernel_size: Pair, stride: Pair | None, *rest: Pair, **attrs: Any
) -> Output:
    window = _window(kernel_size if stride is None else stride, *rest)
    return node(operator, x, kernel_shape=pair(kernel_size), **window, **attrs)


def _interpolate(x: Array, *, size: Pair, mode: str, align_corners: bool) -> Output:
    coordinates = "align_corners" if align_corners else "asymmetric" if mode == "nearest" else "half_pixel"
    return node(
        "Resize",
        *(x, None, None, ints(x.shape[:2] + pair(size))),
        mode={"bilinear": "linear"}.get(mode, mode),
        coordinate_transformation_mode=coordinates,
        nearest_mode="floor",
    )


def _dropout(x: Array, *, p: float, seed: int) -> tuple[Output, ...]:
    unsupported_if(p == 1, "Dropout takes a ratio below 1")
    return several(2, "Dropout", x, full((), p, np.dtype(np.float64)), Constant(np.array(True)), seed=seed)


KERNELS: Table = {
    "gelu": lambda x, *, approximate: node("Gelu", x, approximate=approximate),
    "leaky_relu": lambda x, *, negative_slope: node("LeakyRelu", x, alpha=float(negative_slope)),
    "elu": lambda x, *, alpha: node("Elu", x, alpha=float(alpha)),
    "celu": lambda x, *, alpha: node("Celu", x, alpha=float(alpha)),
    "softmax": lambda x, *, axis: node("Softmax", x, axis=axis),
    "log_softmax": lambda x, *, axis: node("LogSoftmax", x, axis=axis),
    "layer_norm": lambda x, weight, bias, *, eps: _row_norm(
        "LayerNormalization", x, *_affine(x, -1, weight, bias), eps=eps
    ),
    "rms_norm": lambda x, weight, *, eps: _row_norm(
        "RMSNormalization", x, _affine(x, -1, weight, None)[0], eps=eps
    ),
    "group_norm": lambda x, weight, bias, *, groups, eps: node(
        "GroupNormalization",
        *(x, *_affine(x, 1, weight, bias)),
        num_groups=groups,
        epsilon=float(eps),
        stash_type=_stash_type(x),
    ),
    "batch_norm": _batch_norm,
    "cross_entropy": lambda logits, target, weight, *, ignore_index, reduction: node(
        "SoftmaxCrossEntropyLoss", logits, target, weight, ignore_index=ignore_index, reduction=reduction
    ),
    "linear": _linear,
    "attention": _attention,
    "rope": _rope,
    "conv2d": lambda x, weight, bias, *, stride, padding, dilation, groups: node(
        "Conv", x, weight, bias, group=groups, **_window(stride, padding, dilation)
    ),
    "conv_transpose2d": _conv_transpose2d,
    "max_pool2d": lambda x, *, kernel_size, stride, padding, dilation, ceil_mode: _pool(
        "MaxPool", x, kernel_size, stride, padding, dilation, ceil_mode=ceil_mode
    ),
    "avg_pool2d": lambda x, *, kernel_size, stride, padding, ceil_mode, count_include_pad: _pool(
        "AveragePool",
        x,
        kernel_size,
        stride,
        padding,
        ceil_mode=ceil_mode,
        count_include_pad=count_include_pad,
    ),
    "interpolate": _interpolate,
    "embedding": lambda x, weight: node("Gather", weight, x),
    "dropout": _dropout,
    "quantize": lambda x, scale, zero_point, *, axis: node("QuantizeLinear", x, scale, zero_point, axis=axis),
    "dequantize": lambda x, scale, zero_point, *, axis: node(
        "DequantizeLinear", x, scale, zero_point, axis=axis
    ),
}
