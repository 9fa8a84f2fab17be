import paddle

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "erfinv": unary(paddle.erfinv),
    "lgamma": unary(paddle.lgamma),
}
