import paddle
from paddle import Tensor

from optest.backends._adapter import Table


def _sort(x: Tensor, *, axis: int, descending: bool) -> tuple[Tensor, Tensor]:
    return paddle.sort(x, axis, descending), paddle.argsort(x, axis, descending)


KERNELS: Table = {
    "sort": _sort,
    "topk": lambda x, *, k, axis, largest: tuple(paddle.topk(x, k, axis, largest)),
}
