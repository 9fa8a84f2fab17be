import numpy as np

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node, type_code
from optest.backends.onnxruntime_backend._reduction import reduction


def _truth(x: Array) -> Output:
    return node("Cast", x, to=type_code(np.dtype(bool)))


KERNELS: Table = {
    "any": reduction("ReduceMax", _truth),
    "all": reduction("ReduceMin", _truth),
}
