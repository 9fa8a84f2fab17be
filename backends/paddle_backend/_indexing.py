import paddle
from paddle.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "gather": lambda x, index, *, axis: paddle.take_along_axis(x, index, axis, broadcast=False),
    "index_select": lambda x, index, *, axis: paddle.index_select(x, index, axis),
    "gather_nd": lambda x, index: paddle.gather_nd(x, index),
    "diagonal": lambda x, *, offset, axis1, axis2: paddle.diagonal(x, offset, axis1, axis2),
    "one_hot": lambda x, *, num_classes: functional.one_hot(x, num_classes).astype("int64"),
}

UNORDERED = ["gather_nd", "gather", "index_select"]
