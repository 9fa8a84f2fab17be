from typing import Any

from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Pair, Table, require_output_padding_below_stride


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


KERNELS: Table = {
    "conv2d": lambda x, weight, bias, *, stride, padding, dilation, groups: functional.conv2d(
        x, weight, bias, stride, padding, dilation, groups
    ),
    "conv_transpose2d": _conv_transpose2d,
}

UNORDERED = ["conv2d", "conv_transpose2d"]
