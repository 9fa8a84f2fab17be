from typing import Any

from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Kernel, Pair, Table, pair, unsupported_if


def _conv(function: Kernel) -> Kernel:
    def conv(
        x: Tensor,
        weight: Tensor,
        bias: Any,
        *,
        stride: Pair,
        padding: Pair | str,
        dilation: Pair,
        groups: int,
    ) -> Tensor:
        unsupported_if(padding == "same" and set(pair(stride)) != {1}, "'same' padding takes no stride")
        return function(x, weight, bias, stride, padding, dilation, groups)

    return conv


def _transposed(function: Kernel) -> Kernel:
    return lambda x, weight, bias, *, stride, padding, output_padding, dilation, groups: function(
        x, weight, bias, stride, padding, output_padding, groups, dilation
    )


KERNELS: Table = {
    "conv1d": _conv(functional.conv1d),
    "conv2d": _conv(functional.conv2d),
    "conv3d": _conv(functional.conv3d),
    "conv_transpose1d": _transposed(functional.conv_transpose1d),
    "conv_transpose2d": _transposed(functional.conv_transpose2d),
}

UNORDERED = list(KERNELS)
