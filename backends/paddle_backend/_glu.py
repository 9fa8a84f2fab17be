from paddle.nn import functional

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "glu": lambda x, *, axis: functional.glu(x, axis),
    "swiglu": binary(functional.swiglu),
}
