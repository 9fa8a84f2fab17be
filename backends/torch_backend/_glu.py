from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "glu": lambda x, *, axis: functional.glu(x, axis),
    "geglu": lambda x, y, *, approximate: functional.gelu(x, approximate=approximate) * y,
}
