import math
from typing import Any

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node
from optest.backends.onnxruntime_backend._support import binary_node, reshaped


def _linear(x: Array, weight: Array, bias: Any) -> Output:
    rows = reshaped(x, [math.prod(x.shape[:-1]), *x.shape[-1:]])
    return reshaped(node("Gemm", rows, weight, bias, transB=1), x.shape[:-1] + weight.shape[:1])


KERNELS: Table = {
    "matmul": binary_node("MatMul"),
    "linear": _linear,
    "addmm": lambda x, mat1, mat2, *, beta, alpha: node(
        "Gemm", mat1, mat2, x, alpha=float(alpha), beta=float(beta)
    ),
}
