from optest.backends._adapter import Table

KERNELS: Table = {
    "scatter_add": lambda x, index, src, *, axis: x.scatter_add(axis, index, src),
    "scatter_reduce": lambda x, index, src, *, axis, reduce, include_self: x.scatter_reduce(
        axis, index, src, reduce, include_self=include_self
    ),
    "scatter": lambda x, index, src, *, axis: x.scatter(axis, index, src),
    "index_add": lambda x, index, source, *, axis, alpha: x.index_add(axis, index, source, alpha=alpha),
}

UNORDERED = ["scatter", "index_add", "scatter_add", "scatter_reduce"]
