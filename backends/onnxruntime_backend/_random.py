import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Constant, Output, full, several


def _dropout(x: Array, *, p: float, seed: int) -> tuple[Output, ...]:
    unsupported_if(p == 1, "Dropout takes a ratio below 1")
    return several(2, "Dropout", x, full((), p, np.dtype(np.float64)), Constant(np.array(True)), seed=seed)


KERNELS: Table = {
    "dropout": _dropout,
}
