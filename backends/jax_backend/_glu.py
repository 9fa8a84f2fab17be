from jax import nn

from optest.backends._adapter import Table

KERNELS: Table = {
    "glu": lambda x, *, axis: nn.glu(x, axis),
}
