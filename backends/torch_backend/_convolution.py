from typing import Any

from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Pair, Table, unsupported_if


def _conv2d(
    x: Tensor, weight: Tensor, bias: Any, *, stride: Pair, padding: Pair | str, dilation: Pair, groups: int
) -> Tensor:
    unsupported_if(padding == "same" and stride not in (1, (1,), (1, 1)), "'same' padding takes no stride")
    return functional.conv2d(x, weight, bias, stride, padding, dilation, groups)


KERNELS: Table = {
    "conv2d": _conv2d,
    "conv_transpose2d": lambda x, weight, bias, *, stride, padding, output_padding, dilation, groups: (
        functional.conv_transpose2d(x, weight, bias, stride, padding, output_padding, groups, dilation)
    ),
}

UNORDERED = ["conv2d", "conv_transpose2d"]
