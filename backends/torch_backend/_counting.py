from optest.backends._adapter import Table

KERNELS: Table = {
    # For uint8, PyTorch documents a result of that dtype.
    "any": lambda x, *, axis, keepdims: x.any(axis, keepdims).bool(),
    "all": lambda x, *, axis, keepdims: x.all(axis, keepdims).bool(),
    "count_nonzero": lambda x, *, axis: x.count_nonzero(axis),
}
