from typing import Any

from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Pair, Table


def _interpolate(
    x: Tensor, *, size: Pair | None, mode: str, align_corners: bool, antialias: bool | None, scale_factor: Any
) -> Tensor:
    return functional.interpolate(
        x, size, scale_factor, mode, align_corners or None, antialias=bool(antialias)
    )


KERNELS: Table = {
    "adaptive_avg_pool2d": lambda x, *, output_size: functional.adaptive_avg_pool2d(x, output_size),
    "interpolate": _interpolate,
}

UNORDERED = ["adaptive_avg_pool2d", "interpolate"]
