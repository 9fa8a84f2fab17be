import paddle
from paddle import Tensor

from optest.backends._adapter import Table, unsupported_if


def _bincount(x: Tensor, weights: Tensor | None, *, minlength: int) -> Tensor:
    unsupported_if(x.dtype == paddle.uint8, "Paddle counts only int32 and int64")
    return paddle.bincount(x, weights, minlength)


KERNELS: Table = {
    "bincount": _bincount,
}

UNORDERED = ["bincount"]
