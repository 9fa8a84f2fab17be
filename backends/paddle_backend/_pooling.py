import math
from typing import Any

from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Kernel, Pair, Table
from optest.backends._spatial import per_axis
from optest.backends.paddle_backend._convolution import padding_of


def _without_idle_windows(out: Tensor, x: Tensor, stride: Pair, padding: Pair) -> Tensor:
    """Under ceil_mode, Paddle keeps a last window that starts in the padding."""
    axes = zip(x.shape[2:], per_axis(padding, x.ndim - 2), per_axis(stride, x.ndim - 2), strict=True)
    counts = [math.ceil((extent + margin) / step) for extent, margin, step in axes]
    has_idle = any(got > count for got, count in zip(out.shape[2:], counts, strict=True))
    return out[(..., *map(slice, counts))] if has_idle else out


def _max_pool(function: Kernel) -> Kernel:
    def pool(
        x: Tensor,
        *,
        kernel_size: Pair,
        stride: Pair | None,
        padding: Pair,
        ceil_mode: bool,
        padding_end: Pair | None,
        auto_pad: str | None,
    ) -> Tensor:
        out = function(
            x, kernel_size, stride, padding_of(x, padding, padding_end, auto_pad), ceil_mode=ceil_mode
        )
        return _without_idle_windows(out, x, stride or kernel_size, padding)

    return pool


def _max_pool2d_with_indices(
    x: Tensor, *, kernel_size: Pair, stride: Pair | None, padding: Pair, ceil_mode: bool
) -> tuple[Tensor, Tensor]:
    pooled = functional.max_pool2d(x, kernel_size, stride, padding, return_mask=True, ceil_mode=ceil_mode)
    out, indices = (_without_idle_windows(one, x, stride or kernel_size, padding) for one in pooled)
    return out, indices.astype("int64")


def _avg_pool(function: Kernel) -> Kernel:
    def pool(
        x: Tensor,
        *,
        kernel_size: Pair,
        stride: Pair | None,
        padding: Pair,
        ceil_mode: bool,
        count_include_pad: bool,
        padding_end: Pair | None,
        auto_pad: str | None,
        divisor_override: int | None = None,
    ) -> Tensor:
        options: dict[str, Any] = {"ceil_mode": ceil_mode, "exclusive": not count_include_pad}
        options |= {} if divisor_override is None else {"divisor_override": divisor_override}
        out = function(x, kernel_size, stride, padding_of(x, padding, padding_end, auto_pad), **options)
        return _without_idle_windows(out, x, stride or kernel_size, padding)

    return pool


KERNELS: Table = {
    "max_pool1d": _max_pool(functional.max_pool1d),
    "max_pool2d": _max_pool(functional.max_pool2d),
    "max_pool3d": _max_pool(functional.max_pool3d),
    "max_pool2d_with_indices": _max_pool2d_with_indices,
    "avg_pool1d": _avg_pool(functional.avg_pool1d),
    "avg_pool2d": _avg_pool(functional.avg_pool2d),
    "avg_pool3d": _avg_pool(functional.avg_pool3d),
}

UNORDERED = list(KERNELS)
