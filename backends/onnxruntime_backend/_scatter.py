from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node

_SCATTERS = {"sum": "add", "prod": "mul", "amax": "max", "amin": "min"}


def _scatter(x: Array, index: Array, src: Array, *, axis: int, reduce: str) -> Output:
    unsupported_if(reduce == "mean", "ScatterElements has no mean")
    unsupported_if(src.shape != index.shape, "ScatterElements takes src in the shape of index")
    return node("ScatterElements", x, index, src, axis=axis, reduction=_SCATTERS.get(reduce, reduce))


KERNELS: Table = {
    "scatter_add": lambda x, index, src, *, axis: _scatter(x, index, src, axis=axis, reduce="sum"),
    "scatter_reduce": _scatter,
    "scatter": lambda x, index, src, *, axis: _scatter(x, index, src, axis=axis, reduce="none"),
}

UNORDERED = ["scatter", "scatter_add", "scatter_reduce"]
