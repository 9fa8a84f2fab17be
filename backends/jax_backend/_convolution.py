from typing import Any

import numpy as np
from jax import Array, lax

from optest.backends._adapter import Pair, Table, pair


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


KERNELS: Table = {
    "conv2d": _conv2d,
    "conv_transpose2d": _conv_transpose2d,
}

# The table works out this op's arguments, so a bad one need not reach JAX.
OPTIONS = {"conv_transpose2d": {"rejects": None}}

UNORDERED = ["conv2d", "conv_transpose2d"]
