from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._support import binary_node

KERNELS: Table = {
    "equal": binary_node("Equal"),
    "less": binary_node("Less"),
}
