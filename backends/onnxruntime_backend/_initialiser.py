import numpy as np
from onnx import numpy_helper

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node
from optest.backends.onnxruntime_backend._support import unary_node


def _constant(x: Array, *, val: float) -> Output:
    return node(
        "ConstantOfShape", ints(x.shape), value=numpy_helper.from_array(np.full(1, val).astype(x.dtype))
    )


def _float_seed(seed: int) -> float:
    return float(seed % 2**24)  # The attribute is a float32, in which neighbouring seeds must stay apart.


KERNELS: Table = {
    "constant_": _constant,
    "ones_": lambda x: _constant(x, val=1),
    "zeros_": lambda x: _constant(x, val=0),
    "eye_": unary_node("EyeLike"),
    "uniform_": lambda x, *, a, b, seed: node(
        "RandomUniformLike", x, low=float(a), high=float(b), seed=_float_seed(seed)
    ),
    "normal_": lambda x, *, mean, std, seed: node(
        "RandomNormalLike", x, mean=float(mean), scale=float(std), seed=_float_seed(seed)
    ),
}
