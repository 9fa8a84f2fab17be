from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node, type_code
from optest.backends.onnxruntime_backend._support import unary_node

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
    "cast": lambda x, *, dtype: node("Cast", x, to=type_code(dtype)),
}
