import paddle

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "add": binary(paddle.add),
    "subtract": binary(paddle.subtract),
    "multiply": binary(paddle.multiply),
    "divide": binary(paddle.divide),
    "floor_divide": binary(paddle.floor_divide),
    "remainder": binary(paddle.remainder),
    "pow": binary(paddle.pow),
    "maximum": binary(paddle.maximum),
    "minimum": binary(paddle.minimum),
    "logaddexp": binary(paddle.logaddexp),
    "where": lambda condition, x, y: paddle.where(condition, x, y),
    "clip": lambda x, *, min, max: paddle.clip(x, min, max),
    "copysign": binary(paddle.copysign),
    "lerp": lambda x, end, weight: paddle.lerp(x, end, weight),
}
