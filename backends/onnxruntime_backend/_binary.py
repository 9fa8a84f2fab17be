import numpy as np

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, full, node
from optest.backends.onnxruntime_backend._support import binary_node


def _clip(x: Array, *, min: float | None, max: float | None) -> Output:
    if x.dtype.kind not in "iu":  # An absent bound would stand for the largest finite value.
        min, max = -np.inf if min is None else min, np.inf if max is None else max
    return node("Clip", x, *(None if bound is None else full((), bound, x.dtype) for bound in (min, max)))


KERNELS: Table = {
    "add": binary_node("Add"),
    "subtract": binary_node("Sub"),
    "multiply": binary_node("Mul"),
    "divide": binary_node("Div"),
    "remainder": binary_node("Mod"),
    "pow": binary_node("Pow"),
    "maximum": binary_node("Max"),
    "minimum": binary_node("Min"),
    "fmod": lambda x, y: node("Mod", x, y, fmod=1),
    "where": lambda condition, x, y: node("Where", condition, x, y),
    "clip": _clip,
}
