from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node

KERNELS: Table = {
    "gather": lambda x, index, *, axis: node("GatherElements", x, index, axis=axis),
    "index_select": lambda x, index, *, axis: node("Gather", x, index, axis=axis),
}
