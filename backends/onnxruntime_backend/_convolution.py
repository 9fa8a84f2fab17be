from typing import Any

from optest.backends._adapter import Pair, Table, pair, require_output_padding_below_stride
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node
from optest.backends.onnxruntime_backend._support import window_attrs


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
    window = window_attrs(stride, padding, dilation)
    return node("ConvTranspose", x, weight, bias, group=groups, output_padding=pair(output_padding), **window)


KERNELS: Table = {
    "conv2d": lambda x, weight, bias, *, stride, padding, dilation, groups: node(
        "Conv", x, weight, bias, group=groups, **window_attrs(stride, padding, dilation)
    ),
    "conv_transpose2d": _conv_transpose2d,
}

UNORDERED = ["conv2d", "conv_transpose2d"]
