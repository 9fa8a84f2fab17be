import paddle

from optest.backends._adapter import Table

KERNELS: Table = {
    "gather": lambda x, index, *, axis: paddle.take_along_axis(x, index, axis, broadcast=False),
    "index_select": lambda x, index, *, axis: paddle.index_select(x, index, axis),
}

UNORDERED = ["gather", "index_select"]
