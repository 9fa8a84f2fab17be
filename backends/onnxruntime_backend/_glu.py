from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._support import binary_node

KERNELS: Table = {
    "swiglu": binary_node("SwiGLU"),
}
