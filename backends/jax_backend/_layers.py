"""The ops of neural networks that JAX itself has. Norms, losses and optimisers belong to other packages."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, nn

from optest.backends._adapter import Kernel, Pair, Table, pair, unary, unsupported_if


def _attention(q: Array, k: Array, v: Array, mask: Any, *, causal: bool, scale: float | None) -> Array:
    unsupported_if(k.shape[-1] != v.shape[-1], "JAX takes keys and values of one width")
    masks = {} if mask is None else {"mask" if mask.dtype == bool else "bias": mask}
    q, k, v = (x.swapaxes(1, 2) for x in (q, k, v))  # JAX's order is [batch, length, heads, width].
    return nn.dot_product_attention(q, k, v, **masks, is_causal=causal, scale=scale).swapaxes(1, 2)


def _with_bias(out: Array, bias: Array | None) -> Array:
    return out if bias is None else out + bias.reshape(out.shape[1], 1, 1)


def _conv2d(
    x: Array, weight: Array, bias: Any, *, stride: Pair, padding: Pair | str, dilation: Pair, groups: int
) -> Array:
    margins = padding if isinstance(padding, str) else [(each, each) for each in pair(padding)]
    out = lax.conv_general_dilated(
        x, weight, pair(stride), margins, rhs_dilation=pair(dilation), feature_group_count=groups
    )
    return _with_bias(out, bias)


def _conv_transpose2d(
    x: Array, weight: Array, bias: Any, *, stride: Pair, padding: Pair, output_padding: Pair, dilation: Pair
) -> Array:
    # JAX states the padding of the dilated input, not that of the convolution being transposed.
    before = np.multiply(pair(dilation), np.subtract(weight.shape[2:], 1)) - pair(padding)
    margins = np.stack([before, before + pair(output_padding)], 1).tolist()
    layout = ("NCHW", "OIHW", "NCHW")
    out = lax.conv_transpose(x, weight, pair(stride), margins, pair(dilation), layout, transpose_kernel=True)
    return _with_bias(out, bias)


def _reduce_windows(
    x: Array,
    start: float,
    combine: Kernel,
    size: Pair,
    stride: Pair | None,
    padding: Pair,
    dilation: Pair = 1,
) -> Array:
    size, stride, dilation = ((1, 1, *pair(each)) for each in (size, stride or size, dilation))
    margins = [(each, each) for each in (0, 0, *pair(padding))]
    return lax.reduce_window(x, start, combine, size, stride, margins, window_dilation=dilation)


def _avg_pool2d(
    x: Array, *, kernel_size: Pair, stride: Pair | None, padding: Pair, divisor_override: int | None
) -> Array:
    divisor = int(np.prod(pair(kernel_size))) if divisor_override is None else divisor_override
    return _reduce_windows(x, 0.0, lax.add, kernel_size, stride, padding) / divisor


def _interpolate(x: Array, *, size: Pair, mode: str) -> Array:
    unsupported_if(mode == "nearest", "JAX's nearest neighbour is measured from pixel centres")
    return jax.image.resize(x, x.shape[:2] + pair(size), mode, antialias=False)


KERNELS: Table = {
    **{op: unary(getattr(nn, op)) for op in ["relu", "sigmoid", "log_sigmoid", "silu", "softplus"]},
    "hardswish": unary(nn.hard_swish),
    "gelu": lambda x, *, approximate: nn.gelu(x, approximate == "tanh"),
    "leaky_relu": lambda x, *, negative_slope: nn.leaky_relu(x, negative_slope),
    "elu": lambda x, *, alpha: nn.elu(x, alpha),
    "celu": lambda x, *, alpha: nn.celu(x, alpha),
    "glu": lambda x, *, axis: nn.glu(x, axis),
    "softmax": lambda x, *, axis: nn.softmax(x, axis),
    "log_softmax": lambda x, *, axis: nn.log_softmax(x, axis),
    "attention": _attention,
    "conv2d": _conv2d,
    "conv_transpose2d": _conv_transpose2d,
    "max_pool2d": lambda x, *, kernel_size, stride, padding, dilation: _reduce_windows(
        x, -jnp.inf, lax.max, kernel_size, stride, padding, dilation
    ),
    "avg_pool2d": _avg_pool2d,
    "interpolate": _interpolate,
    "embedding": lambda x, weight: jnp.take(weight, x, 0),
}
