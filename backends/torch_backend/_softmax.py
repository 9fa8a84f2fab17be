from optest.backends._adapter import Table

KERNELS: Table = {
    "softmax": lambda x, *, axis: x.softmax(axis),
    "log_softmax": lambda x, *, axis: x.log_softmax(axis),
}
