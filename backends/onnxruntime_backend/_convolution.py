from typing import Any

from optest.backends._adapter import Kernel, Pair, Table, require_output_padding_below_stride
from optest.backends._spatial import per_axis
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node
from optest.backends.onnxruntime_backend._support import window_attrs


def _conv(rank: int) -> Kernel:
    return lambda x, weight, bias, *, stride, padding, dilation, groups, padding_end, auto_pad: node(
        "Conv",
        x,
        weight,
        bias,
        group=groups,
        **window_attrs(rank, stride, padding, dilation, padding_end, auto_pad),
    )


def _transposed(rank: int) -> Kernel:
    def conv(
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
        window, extra = window_attrs(rank, stride, padding, dilation), per_axis(output_padding, rank)
        return node("ConvTranspose", x, weight, bias, group=groups, output_padding=extra, **window)

    return conv


KERNELS: Table = {
    "conv1d": _conv(1),
    "conv2d": _conv(2),
    "conv3d": _conv(3),
    "conv_transpose1d": _transposed(1),
    "conv_transpose2d": _transposed(2),
}

UNORDERED = list(KERNELS)
