from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, several


def _sort(x: Array, *, axis: int, descending: bool) -> tuple[Output, ...]:
    extent = x.shape[axis] if -x.ndim <= axis < x.ndim else 1  # TopK is left to refuse a bad axis.
    return several(2, "TopK", x, ints([extent]), axis=axis, largest=descending)


KERNELS: Table = {
    "sort": _sort,
    "topk": lambda x, *, k, axis, largest: several(2, "TopK", x, ints([k]), axis=axis, largest=largest),
}
