from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Pair, Table


def _interpolate(x: Tensor, *, size: Pair, mode: str, align_corners: bool) -> Tensor:
    return functional.interpolate(x, size, mode=mode, align_corners=align_corners or None)


KERNELS: Table = {
    "adaptive_avg_pool2d": lambda x, *, output_size: functional.adaptive_avg_pool2d(x, output_size),
    "interpolate": _interpolate,
}

UNORDERED = ["adaptive_avg_pool2d", "interpolate"]
