import numpy as np

from optest.backends._adapter import Axis, Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node
from optest.backends.onnxruntime_backend._reduction import reduction

_ONLY_TWO = "ONNX has norms of order 1 and 2 only"


def _vector_norm(x: Array, *, axis: Axis, keepdims: bool, ord: float) -> Output:
    unsupported_if(ord not in (1, 2), _ONLY_TWO)
    return reduction(f"ReduceL{ord:.0f}")(x, axis=axis, keepdims=keepdims)


def _normalize(x: Array, *, p: float, axis: int, eps: float) -> Output:
    unsupported_if(p not in (1, 2), _ONLY_TWO)
    if -x.ndim <= axis < x.ndim:  # The operator is left to refuse a bad axis.
        norms = np.linalg.vector_norm(x.astype(np.complex128), axis=axis, ord=p)
        unsupported_if(bool(((norms > 0) & (norms < eps)).any()), "LpNormalization has no eps")
    return node("LpNormalization", x, p=int(p), axis=axis)


KERNELS: Table = {
    "vector_norm": _vector_norm,
    "normalize": _normalize,
}

UNORDERED = ["vector_norm"]
