import ml_dtypes
import numpy as np

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node, type_code


def _block_dequantize(x: Array, scale: Array, *, block_size: int, axis: int, dtype: np.dtype) -> Output:
    factors = node("Cast", scale.view(ml_dtypes.float8_e8m0fnu), to=type_code(np.dtype(np.float32)))
    values = node("DequantizeLinear", x, factors, axis=axis, block_size=block_size)
    return node("Cast", values, to=type_code(dtype))


KERNELS: Table = {
    "quantize": lambda x, scale, zero_point, *, axis: node("QuantizeLinear", x, scale, zero_point, axis=axis),
    "dequantize": lambda x, scale, zero_point, *, axis: node(
        "DequantizeLinear", x, scale, zero_point, axis=axis
    ),
    "block_dequantize": _block_dequantize,
}
