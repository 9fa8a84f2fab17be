import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._precision import HALVES, rounded
from optest.backends.onnxruntime_backend._graph import Output, node


def _arange(*, start: float, stop: float, step: float, dtype: np.dtype) -> Output:
    numbers = start, stop, step
    is_lost = dtype in HALVES and any(rounded(number, dtype) != number for number in numbers)
    unsupported_if(is_lost, f"Range takes its numbers in {dtype}, which does not hold them")
    return node("Range", *(np.array(number).astype(dtype) for number in numbers))


KERNELS: Table = {
    "arange": _arange,
}
