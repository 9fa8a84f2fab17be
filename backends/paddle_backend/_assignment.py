import paddle
from paddle import Tensor

from optest.backends._adapter import Table, unsupported_if


def _slice_scatter(
    x: Tensor, src: Tensor, *, axis: int, start: int | None, stop: int | None, step: int
) -> Tensor:
    """Paddle takes an axis counted from the front, and bounds that are in order and within it."""
    unsupported_if(x.shape[axis] < 0, "the bounds cannot be placed on an axis of unknown extent")
    first, end, _ = slice(start, stop).indices(x.shape[axis])
    return paddle.slice_scatter(x, src, [axis % x.ndim], [first], [max(first, end)], [step])


KERNELS: Table = {
    "slice_scatter": _slice_scatter,
    "index_put": lambda x, indices, values, *, accumulate: paddle.index_put(
        x, tuple(indices), values, accumulate
    ),
}

UNORDERED = ["index_put"]
