import math

from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Pair, Table, pair


def _without_idle_windows(out: Tensor, x: Tensor, stride: Pair, padding: Pair) -> Tensor:
    """Under ceil_mode, Paddle keeps a last window that starts in the padding."""
    rows, columns = (
        math.ceil((extent + margin) / step)
        for extent, margin, step in zip(x.shape[2:], pair(padding), pair(stride), strict=True)
    )
    return out[:, :, :rows, :columns] if out.shape[2] > rows or out.shape[3] > columns else out


def _max_pool2d(
    x: Tensor, *, kernel_size: Pair, stride: Pair | None, padding: Pair, ceil_mode: bool
) -> Tensor:
    out = functional.max_pool2d(x, kernel_size, stride, padding, ceil_mode=ceil_mode)
    return _without_idle_windows(out, x, stride or kernel_size, padding)


def _avg_pool2d(
    x: Tensor,
    *,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> Tensor:
    exclusive = not count_include_pad
    out = functional.avg_pool2d(x, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override)
    return _without_idle_windows(out, x, stride or kernel_size, padding)


KERNELS: Table = {
    "max_pool2d": _max_pool2d,
    "avg_pool2d": _avg_pool2d,
}

UNORDERED = ["max_pool2d", "avg_pool2d"]
