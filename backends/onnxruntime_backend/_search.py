from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, several
from optest.backends.onnxruntime_backend._support import reshaped


def _unique(x: Array) -> tuple[Output, Output, Output]:
    values, _, inverse, counts = several(4, "Unique", x)
    return values, reshaped(inverse, x.shape), counts


KERNELS: Table = {
    "unique": _unique,
}
