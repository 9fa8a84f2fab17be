import paddle

from optest.backends._adapter import Table, unary, unsupported_if


def _nan_to_num(x: paddle.Tensor, *, nan: float, posinf: float | None, neginf: float | None) -> paddle.Tensor:
    unsupported_if(x.dtype not in (paddle.float32, paddle.float64), "nan_to_num has no half types")
    return paddle.nan_to_num(x, nan, posinf, neginf)


KERNELS: Table = {
    "abs": unary(paddle.abs),
    "negative": unary(paddle.negative),
    "sign": lambda x: paddle.sgn(x) if x.is_complex() else paddle.sign(x),
    "floor": unary(paddle.floor),
    "ceil": unary(paddle.ceil),
    "round": unary(paddle.round),
    "reciprocal": unary(paddle.reciprocal),
    "sqrt": unary(paddle.sqrt),
    "rsqrt": unary(paddle.rsqrt),
    "exp": unary(paddle.exp),
    "expm1": unary(paddle.expm1),
    "log": unary(paddle.log),
    "log1p": unary(paddle.log1p),
    "sin": unary(paddle.sin),
    "cos": unary(paddle.cos),
    "tanh": unary(paddle.tanh),
    "erf": unary(paddle.erf),
    "cast": lambda x, *, dtype: paddle.cast(x, dtype.name),
    "square": unary(paddle.square),
    "trunc": unary(paddle.trunc),
    "log2": unary(paddle.log2),
    "log10": unary(paddle.log10),
    "nan_to_num": _nan_to_num,
}
