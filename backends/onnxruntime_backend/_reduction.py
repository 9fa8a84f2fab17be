import numpy as np

from optest.backends._adapter import Axis, Kernel, Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node
from optest.backends.onnxruntime_backend._support import reshaped, widened


def reduction(operator: str, prepare: Kernel = lambda x: x) -> Kernel:
    def kernel(x: Array, *, axis: Axis, keepdims: bool) -> Output:
        axes = None if axis is None else ints(np.atleast_1d(axis))
        return node(operator, prepare(x), axes, keepdims=keepdims, noop_with_empty_axes=axis == ())

    return kernel


def _mean(x: Array, *, axis: Axis, keepdims: bool) -> Output:
    unsupported_if(x.size == 0, "ONNX leaves the mean of nothing undefined")
    return reduction("ReduceMean")(x, axis=axis, keepdims=keepdims)


def _position(operator: str) -> Kernel:
    def kernel(x: Array, *, axis: int | None, keepdims: bool) -> Output:
        if axis is not None:
            return node(operator, x, axis=axis, keepdims=keepdims)
        return reshaped(node(operator, reshaped(x, [x.size])), [1] * x.ndim if keepdims else [])

    return kernel


KERNELS: Table = {
    "sum": reduction("ReduceSum", widened),
    "prod": reduction("ReduceProd", widened),
    "mean": _mean,
    "max": reduction("ReduceMax"),
    "min": reduction("ReduceMin"),
    "logsumexp": reduction("ReduceLogSumExp"),
    "argmax": _position("ArgMax"),
    "argmin": _position("ArgMin"),
}

UNORDERED = ["sum", "mean", "logsumexp"]
