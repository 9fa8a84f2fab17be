from typing import Any

from optest.backends._adapter import Pair, Table, pair
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node
from optest.backends.onnxruntime_backend._support import window_attrs


def _pool(
    operator: str, x: Array, kernel_size: Pair, stride: Pair | None, *rest: Pair, **attrs: Any
) -> Output:
    window = window_attrs(kernel_size if stride is None else stride, *rest)
    return node(operator, x, kernel_shape=pair(kernel_size), **window, **attrs)


KERNELS: Table = {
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
}
