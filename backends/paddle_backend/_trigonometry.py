import paddle

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "tan": unary(paddle.tan),
    "asin": unary(paddle.asin),
    "acos": unary(paddle.acos),
    "atan": unary(paddle.atan),
    "sinh": unary(paddle.sinh),
    "cosh": unary(paddle.cosh),
    "asinh": unary(paddle.asinh),
    "acosh": unary(paddle.acosh),
    "atanh": unary(paddle.atanh),
    "atan2": binary(paddle.atan2),
    "hypot": binary(paddle.hypot),
}
