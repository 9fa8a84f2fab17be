from typing import Any

from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Pair, Table, pair


def _interpolate(
    x: Tensor, *, size: Pair | None, mode: str, align_corners: bool, antialias: bool | None, scale_factor: Any
) -> Tensor:
    filtering = {"antialias": True} if antialias else {}
    return functional.interpolate(
        x, None if size is None else pair(size), scale_factor, mode, align_corners, **filtering
    )


KERNELS: Table = {
    "adaptive_avg_pool2d": lambda x, *, output_size: functional.adaptive_avg_pool2d(x, output_size),
    "interpolate": _interpolate,
}

UNORDERED = ["adaptive_avg_pool2d", "interpolate"]
