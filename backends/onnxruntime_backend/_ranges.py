import numpy as np

from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node

KERNELS: Table = {
    "arange": lambda *, start, stop, step, dtype: node(
        "Range", *(np.array(number).astype(dtype) for number in (start, stop, step))
    ),
}
