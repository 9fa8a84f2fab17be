from typing import Any

import numpy as np

from optest.backends._adapter import Kernel, Pair, Table
from optest.backends._spatial import per_axis
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node, several
from optest.backends.onnxruntime_backend._support import window_attrs


def _window(rank: int, kernel_size: Pair, stride: Pair | None, *rest: Any) -> dict[str, Any]:
    steps = window_attrs(rank, kernel_size if stride is None else stride, *rest)
    return steps | {"kernel_shape": per_axis(kernel_size, rank)}


def _max_pool(rank: int) -> Kernel:
    return lambda x, *, kernel_size, stride, padding, dilation, ceil_mode, padding_end, auto_pad: node(
        "MaxPool",
        x,
        ceil_mode=ceil_mode,
        **_window(rank, kernel_size, stride, padding, dilation, padding_end, auto_pad),
    )


def _max_pool2d_with_indices(
    x: Array, *, kernel_size: Pair, stride: Pair | None, padding: Pair, dilation: Pair, ceil_mode: bool
) -> tuple[Output, Output]:
    """ONNX counts places from the start of the whole tensor."""
    out, places = several(
        2, "MaxPool", x, ceil_mode=ceil_mode, **_window(2, kernel_size, stride, padding, dilation)
    )
    starts = np.arange(np.prod(x.shape[:2])).reshape(*x.shape[:2], 1, 1) * np.prod(x.shape[2:], dtype=int)
    return out, node("Sub", places, ints(starts))


def _avg_pool(rank: int) -> Kernel:
    return lambda x, *, kernel_size, stride, padding, ceil_mode, count_include_pad, padding_end, auto_pad: (
        node(
            "AveragePool",
            x,
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
            **_window(rank, kernel_size, stride, padding, 1, padding_end, auto_pad),
        )
    )


KERNELS: Table = {
    "max_pool1d": _max_pool(1),
    "max_pool2d": _max_pool(2),
    "max_pool3d": _max_pool(3),
    "max_pool2d_with_indices": _max_pool2d_with_indices,
    "avg_pool1d": _avg_pool(1),
    "avg_pool2d": _avg_pool(2),
    "avg_pool3d": _avg_pool(3),
}
