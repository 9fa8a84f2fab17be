from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node

KERNELS: Table = {
    "quantize": lambda x, scale, zero_point, *, axis: node("QuantizeLinear", x, scale, zero_point, axis=axis),
    "dequantize": lambda x, scale, zero_point, *, axis: node(
        "DequantizeLinear", x, scale, zero_point, axis=axis
    ),
}
