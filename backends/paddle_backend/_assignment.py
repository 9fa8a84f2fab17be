import paddle
from paddle import Tensor

from optest.backends._adapter import Table


def _slice_scatter(
    x: Tensor, src: Tensor, *, axis: int, start: int | None, stop: int | None, step: int
) -> Tensor:
    bounds = [start or 0], [x.shape[axis] if stop is None else stop]
    return paddle.slice_scatter(x, src, [axis], *bounds, [step])


KERNELS: Table = {
    "slice_scatter": _slice_scatter,
    "index_put": lambda x, indices, values, *, accumulate: paddle.index_put(
        x, tuple(indices), values, accumulate
    ),
}

UNORDERED = ["index_put"]
