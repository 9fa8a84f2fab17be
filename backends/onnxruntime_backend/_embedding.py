from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node

KERNELS: Table = {
    "embedding": lambda x, weight: node("Gather", weight, x),
}
