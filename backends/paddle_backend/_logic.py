import paddle

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "equal": binary(paddle.equal),
    "less": binary(paddle.less_than),
    "not_equal": binary(paddle.not_equal),
    "less_equal": binary(paddle.less_equal),
    "greater": binary(paddle.greater_than),
    "greater_equal": binary(paddle.greater_equal),
    "logical_and": binary(paddle.logical_and),
    "logical_or": binary(paddle.logical_or),
    "logical_xor": binary(paddle.logical_xor),
    "logical_not": unary(paddle.logical_not),
    "isnan": unary(paddle.isnan),
    "isinf": unary(paddle.isinf),
    "isfinite": unary(paddle.isfinite),
}
