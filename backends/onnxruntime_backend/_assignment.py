import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._precision import HALVES
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node


def _index_put(x: Array, indices: list[Array], values: Array, *, accumulate: bool) -> Output:
    """ScatterND broadcasts nothing, and takes each place's coordinates together."""
    unsupported_if(accumulate and x.dtype in HALVES, "ScatterND does not add in a half type")
    shape = np.broadcast_shapes(*(index.shape for index in indices))
    columns = [node("Unsqueeze", node("Expand", index, ints(shape)), ints([-1])) for index in indices]
    named = shape + x.shape[len(indices) :]
    updates = values if values.shape == named else node("Expand", values, ints(named))
    places = node("Concat", *columns, axis=-1)
    return node("ScatterND", x, places, updates, reduction="add" if accumulate else "none")


KERNELS: Table = {
    "index_put": _index_put,
}

# The table works out this op's shapes, so a bad one need not reach ONNX Runtime.
OPTIONS = {"index_put": {"rejects": None}}

UNORDERED = ["index_put"]
