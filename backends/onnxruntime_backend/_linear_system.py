from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._support import unary_node

KERNELS: Table = {
    "det": unary_node("Det"),
}
