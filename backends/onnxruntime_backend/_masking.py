import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Constant, Output, ints, node
from optest.backends.onnxruntime_backend._support import reshaped


def _masked_select(x: Array, mask: Array) -> Output:
    unsupported_if(x.shape != mask.shape or not x.ndim, "Compress does not broadcast, and takes no scalar")
    return node("Compress", x, reshaped(mask, [mask.size]))


def _nonzero(x: Array) -> list[Output]:
    coordinates = node("NonZero", x)
    return [node("Gather", coordinates, ints(axis)) for axis in range(max(x.ndim, 1))]


KERNELS: Table = {
    "masked_fill": lambda x, mask, *, value: node(
        "Where", mask, Constant(np.array(value).astype(x.dtype)), x
    ),
    "masked_select": _masked_select,
    "nonzero": _nonzero,
}
