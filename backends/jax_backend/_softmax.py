from jax import nn

from optest.backends._adapter import Table

KERNELS: Table = {
    "softmax": lambda x, *, axis: nn.softmax(x, axis),
    "log_softmax": lambda x, *, axis: nn.log_softmax(x, axis),
}
