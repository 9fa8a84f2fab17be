import paddle
from paddle.nn import functional

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "matmul": binary(paddle.matmul),
    "linear": lambda x, weight, bias: functional.linear(x, weight.T, bias),
    "addmm": lambda x, mat1, mat2, *, beta, alpha: paddle.addmm(x, mat1, mat2, beta, alpha),
}
