from optest.backends._adapter import Table

KERNELS: Table = {
    "scatter_add": lambda x, index, src, *, axis: x.scatter_add(axis, index, src),
    "scatter_reduce": lambda x, index, src, *, axis, reduce, include_self: x.scatter_reduce(
        axis, index, src, reduce, include_self=include_self
    ),
}

UNORDERED = ["scatter_add", "scatter_reduce"]
