from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._support import unary_node

KERNELS: Table = {
    "tan": unary_node("Tan"),
    "asin": unary_node("Asin"),
    "acos": unary_node("Acos"),
    "atan": unary_node("Atan"),
    "sinh": unary_node("Sinh"),
    "cosh": unary_node("Cosh"),
    "asinh": unary_node("Asinh"),
    "acosh": unary_node("Acosh"),
    "atanh": unary_node("Atanh"),
}
