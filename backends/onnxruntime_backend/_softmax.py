from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node

KERNELS: Table = {
    "softmax": lambda x, *, axis: node("Softmax", x, axis=axis),
    "log_softmax": lambda x, *, axis: node("LogSoftmax", x, axis=axis),
}
