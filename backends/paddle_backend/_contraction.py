import paddle
from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Table, binary, unsupported_if


def _addmm(x: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float, alpha: float) -> Tensor:
    unsupported_if(x.ndim == 0, "addmm takes no x of rank 0")
    return paddle.addmm(x, mat1, mat2, beta, alpha)


KERNELS: Table = {
    "matmul": binary(paddle.matmul),
    "linear": lambda x, weight, bias: functional.linear(x, weight.T, bias),
    "addmm": _addmm,
}
