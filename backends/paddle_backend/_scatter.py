import paddle

from optest.backends._adapter import Table

KERNELS: Table = {
    "scatter_add": lambda x, index, src, *, axis: paddle.scatter_add(x, axis, index, src),
    "scatter_reduce": lambda x, index, src, *, axis, reduce, include_self: paddle.scatter_reduce(
        x, axis, index, src, reduce, include_self=include_self
    ),
    "scatter": lambda x, index, src, *, axis: paddle.put_along_axis(x, index, src, axis, broadcast=False),
    "index_add": lambda x, index, source, *, axis: paddle.index_add(x, index, axis, source),
}

UNORDERED = ["scatter", "index_add", "scatter_add", "scatter_reduce"]
