import paddle

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "real": unary(paddle.real),
    "imag": unary(paddle.imag),
    "conj": unary(paddle.conj),
    "angle": unary(paddle.angle),
}
