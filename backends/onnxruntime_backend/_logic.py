from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node
from optest.backends.onnxruntime_backend._support import binary_node, unary_node

KERNELS: Table = {
    "equal": binary_node("Equal"),
    "less": binary_node("Less"),
    "not_equal": lambda x, y: node("Not", node("Equal", x, y)),
    "less_equal": binary_node("LessOrEqual"),
    "greater": binary_node("Greater"),
    "greater_equal": binary_node("GreaterOrEqual"),
    "logical_and": binary_node("And"),
    "logical_or": binary_node("Or"),
    "logical_xor": binary_node("Xor"),
    "logical_not": unary_node("Not"),
    "isnan": unary_node("IsNaN"),
    "isinf": unary_node("IsInf"),
}
