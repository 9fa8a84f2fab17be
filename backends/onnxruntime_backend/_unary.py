import numpy as np

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node, type_code
from optest.backends.onnxruntime_backend._support import unary_node


def _cast(x: Array, *, dtype: np.dtype) -> Output:
    if dtype.name in ("int4", "uint4") and "float" in x.dtype.name:  # To these alone, Cast rounds to nearest.
        x = _cast(x, dtype=np.dtype(np.int8))
    return node("Cast", x, to=type_code(dtype))


KERNELS: Table = {
    "abs": unary_node("Abs"),
    "sign": unary_node("Sign"),
    "floor": unary_node("Floor"),
    "ceil": unary_node("Ceil"),
    "round": unary_node("Round"),
    "reciprocal": unary_node("Reciprocal"),
    "sqrt": unary_node("Sqrt"),
    "exp": unary_node("Exp"),
    "log": unary_node("Log"),
    "sin": unary_node("Sin"),
    "cos": unary_node("Cos"),
    "tanh": unary_node("Tanh"),
    "erf": unary_node("Erf"),
    "negative": unary_node("Neg"),
    "cast": _cast,
}
