import paddle

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "bitwise_and": binary(paddle.bitwise_and),
    "bitwise_or": binary(paddle.bitwise_or),
    "bitwise_xor": binary(paddle.bitwise_xor),
    "bitwise_not": unary(paddle.bitwise_not),
    "shift_left": binary(paddle.bitwise_left_shift),
    "shift_right": binary(paddle.bitwise_right_shift),
}
