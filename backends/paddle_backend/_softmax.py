from paddle.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "softmax": lambda x, *, axis: functional.softmax(x, axis),
    "log_softmax": lambda x, *, axis: functional.log_softmax(x, axis),
}
