import paddle
from paddle.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "vector_norm": lambda x, *, axis, keepdims, ord: paddle.linalg.vector_norm(
        x, ord, list(axis) if isinstance(axis, tuple) else axis, keepdims
    ),
    "normalize": lambda x, *, p, axis, eps: functional.normalize(x, p, axis, eps),
    "cdist": lambda x, y, *, p: paddle.cdist(x, y, p),
}
