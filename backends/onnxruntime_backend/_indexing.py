from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node


def _one_hot(x: Array, *, num_classes: int) -> Output:
    unsupported_if(num_classes == -1, "OneHot does not infer the number of classes")
    unsupported_if(x.ndim == 0, "OneHot takes no scalar")
    return node("OneHot", x, ints(num_classes), ints([0, 1]))


KERNELS: Table = {
    "gather": lambda x, index, *, axis: node("GatherElements", x, index, axis=axis),
    "index_select": lambda x, index, *, axis: node("Gather", x, index, axis=axis),
    "gather_nd": lambda x, index, *, batch_dims: node("GatherND", x, index, batch_dims=batch_dims),
    "one_hot": _one_hot,
}
