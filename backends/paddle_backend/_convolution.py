from typing import Any

from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Kernel, Pair, Table, require_output_padding_below_stride, unsupported_if
from optest.backends._spatial import margins


def padding_of(x: Tensor, padding: Any, padding_end: Pair | None, auto_pad: str | None) -> Any:
    unsupported_if(auto_pad == "same_lower", "Paddle puts odd padding at the end")
    if auto_pad:
        return auto_pad.removesuffix("_upper")
    if padding_end is None:
        return padding
    return [width for ends in margins(padding, padding_end, x.ndim - 2) for width in ends]


def _conv(function: Kernel) -> Kernel:
    return lambda x, weight, bias, *, stride, padding, dilation, groups, padding_end, auto_pad: function(
        x, weight, bias, stride, padding_of(x, padding, padding_end, auto_pad), dilation, groups
    )


def _transposed(function: Kernel) -> Kernel:
    def conv(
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
        return function(x, weight, bias, stride, padding, output_padding, dilation=dilation, groups=groups)

    return conv


KERNELS: Table = {
    "conv1d": _conv(functional.conv1d),
    "conv2d": _conv(functional.conv2d),
    "conv3d": _conv(functional.conv3d),
    "conv_transpose1d": _transposed(functional.conv1d_transpose),
    "conv_transpose2d": _transposed(functional.conv2d_transpose),
}

UNORDERED = list(KERNELS)
