from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import ints, node
from optest.backends.onnxruntime_backend._support import widened

KERNELS: Table = {
    "cumsum": lambda x, *, axis: node("CumSum", widened(x), ints(axis)),
    "cumprod": lambda x, *, axis: node("CumProd", widened(x), ints(axis)),
}
