import paddle

from optest.backends._adapter import Table

KERNELS: Table = {
    "any": lambda x, *, axis, keepdims: paddle.any(x, axis, keepdims),
    "all": lambda x, *, axis, keepdims: paddle.all(x, axis, keepdims),
    "count_nonzero": lambda x, *, axis, keepdims: paddle.count_nonzero(x, axis, keepdims),
}
