from typing import Any

import numpy as np
from jax import Array, lax

from optest.backends._adapter import Kernel, Pair, Table
from optest.backends._spatial import margins, per_axis


def _with_bias(out: Array, bias: Array | None) -> Array:
    return out if bias is None else out + bias.reshape(out.shape[1], *[1] * (out.ndim - 2))


def _conv(rank: int) -> Kernel:
    def conv(
        x: Array,
        weight: Array,
        bias: Any,
        *,
        stride: Pair,
        padding: Pair | str,
        dilation: Pair,
        groups: int,
        padding_end: Pair | None,
        auto_pad: str | None,
    ) -> Array:
        ends = padding if isinstance(padding, str) else auto_pad or margins(padding, padding_end, rank)
        strides, dilations = per_axis(stride, rank), per_axis(dilation, rank)
        out = lax.conv_general_dilated(
            x, weight, strides, "same" if ends == "same_upper" else ends, None, dilations, None, groups
        )
        return _with_bias(out, bias)

    return conv


def _transposed(axes: str) -> Kernel:
    def conv(
        x: Array,
        weight: Array,
        bias: Any,
        *,
        stride: Pair,
        padding: Pair,
        output_padding: Pair,
        dilation: Pair,
    ) -> Array:
        strides, dilations = per_axis(stride, len(axes)), per_axis(dilation, len(axes))
        # JAX states the padding of the dilated input, not that of the convolution being transposed.
        before = np.multiply(dilations, np.subtract(weight.shape[2:], 1)) - padding
        ends = np.stack([before, before + output_padding], 1).tolist()
        layout = (f"NC{axes}", f"OI{axes}", f"NC{axes}")
        out = lax.conv_transpose(x, weight, strides, ends, dilations, layout, transpose_kernel=True)
        return _with_bias(out, bias)

    return conv


KERNELS: Table = {
    "conv1d": _conv(1),
    "conv2d": _conv(2),
    "conv3d": _conv(3),
    "conv_transpose1d": _transposed("W"),
    "conv_transpose2d": _transposed("HW"),
}

# The table works out these ops' arguments, so a bad one need not reach JAX.
OPTIONS = {"conv_transpose1d": {"rejects": None}, "conv_transpose2d": {"rejects": None}}

UNORDERED = list(KERNELS)
