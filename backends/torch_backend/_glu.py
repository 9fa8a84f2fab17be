from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "glu": lambda x, *, axis: functional.glu(x, axis),
}
