import paddle

from optest.backends._adapter import Table
from optest.backends.paddle_backend._support import total_dtype

KERNELS: Table = {
    "cumsum": lambda x, *, axis: paddle.cumsum(x, axis, total_dtype(x)),
    "cumprod": lambda x, *, axis: paddle.cumprod(x, axis, dtype=total_dtype(x)),
    "logcumsumexp": lambda x, *, axis: paddle.logcumsumexp(x, axis),
    "cummax": lambda x, *, axis: tuple(paddle.cummax(x, axis)),
}

UNORDERED = ["cumsum"]
