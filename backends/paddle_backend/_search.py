import paddle
from paddle import Tensor

from optest.backends._adapter import Table, unsupported_if


def _unique(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    values, inverse, counts = paddle.unique(x, return_inverse=True, return_counts=True)
    return values, inverse.reshape(x.shape), counts


def _searchsorted(x: Tensor, values: Tensor, sorter: Tensor | None, *, side: str) -> Tensor:
    unsupported_if(sorter is not None, "Paddle takes no sorter")
    unsupported_if(side not in ("left", "right"), "Paddle takes the side as a flag")
    return paddle.searchsorted(x, values, right=side == "right")


KERNELS: Table = {
    "unique": _unique,
    "searchsorted": _searchsorted,
}
