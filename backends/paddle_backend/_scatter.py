import paddle

from optest.backends._adapter import Table

KERNELS: Table = {
    "scatter_add": lambda x, index, src, *, axis: paddle.scatter_add(x, axis, index, src),
    "scatter_reduce": lambda x, index, src, *, axis, reduce, include_self: paddle.scatter_reduce(
        x, axis, index, src, reduce, include_self=include_self
    ),
}

UNORDERED = ["scatter_add", "scatter_reduce"]
