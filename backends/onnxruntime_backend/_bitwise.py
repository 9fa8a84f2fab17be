from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node
from optest.backends.onnxruntime_backend._support import binary_node, unary_node

KERNELS: Table = {
    "bitwise_and": binary_node("BitwiseAnd"),
    "bitwise_or": binary_node("BitwiseOr"),
    "bitwise_xor": binary_node("BitwiseXor"),
    "bitwise_not": unary_node("BitwiseNot"),
    "shift_left": lambda x, y: node("BitShift", x, y, direction="LEFT"),
    "shift_right": lambda x, y: node("BitShift", x, y, direction="RIGHT"),
}
