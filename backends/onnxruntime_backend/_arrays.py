"""Arithmetic, reductions, indexing, movement and fills."""

from typing import Any

import numpy as np
from onnx import numpy_helper

from optest.backends._adapter import Axis, Kernel, Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, full, ints, node, several, type_code

_UNARY = "abs sign floor ceil round reciprocal sqrt exp log sin cos tanh erf relu sigmoid softplus"
_OTHER_UNARY = {"negative": "Neg", "silu": "Swish", "hardswish": "HardSwish"}
_BINARY = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "remainder": "Mod",
    "pow": "Pow",
    "maximum": "Max",
    "minimum": "Min",
    "equal": "Equal",
    "less": "Less",
    "matmul": "MatMul",
    "swiglu": "SwiGLU",
}
_SCATTERS = {"sum": "add", "prod": "mul", "amax": "max", "amin": "min"}
_PADDINGS = {"replicate": "edge", "circular": "wrap"}
_FAR = 2**63 - 1  # Slice clamps it to the end of an axis.


def _unary(operator: str) -> Kernel:
    return lambda x: node(operator, x)


def _binary(operator: str) -> Kernel:
    return lambda x, y: node(operator, x, y)


def _widened(x: Array) -> Any:
    """ONNX keeps an integer type where the catalogue has int64."""
    return node("Cast", x, to=type_code(np.dtype(np.int64))) if x.dtype.kind in "iub" else x


def _reduction(operator: str, prepare: Kernel = lambda x: x) -> Kernel:
    def kernel(x: Array, *, axis: Axis, keepdims: bool) -> Output:
        axes = None if axis is None else ints(np.atleast_1d(axis))
        return node(operator, prepare(x), axes, keepdims=keepdims, noop_with_empty_axes=axis == ())

    return kernel


def _mean(x: Array, *, axis: Axis, keepdims: bool) -> Output:
    unsupported_if(x.size == 0, "ONNX leaves the mean of nothing undefined")
    return _reduction("ReduceMean")(x, axis=axis, keepdims=keepdims)


def _position(operator: str) -> Kernel:
    def kernel(x: Array, *, axis: int | None, keepdims: bool) -> Output:
        if axis is not None:
            return node(operator, x, axis=axis, keepdims=keepdims)
        return reshaped(node(operator, reshaped(x, [x.size])), [1] * x.ndim * keepdims)

    return kernel


def reshaped(x: Any, shape: Any) -> Output:
    # allowzero makes 0 an extent. It may not stand beside -1, and is not needed there.
    return node("Reshape", x, ints(shape), allowzero=0 in shape)


def _clip(x: Array, *, min: float | None, max: float | None) -> Output:
    if x.dtype.kind not in "iu":  # An absent bound would stand for the largest finite value.
        min, max = -np.inf if min is None else min, np.inf if max is None else max
    return node("Clip", x, *(None if bound is None else full((), bound, x.dtype) for bound in (min, max)))


def _sort(x: Array, *, axis: int, descending: bool) -> tuple[Output, ...]:
    extent = x.shape[axis] if -x.ndim <= axis < x.ndim else 1  # TopK is left to refuse a bad axis.
    return several(2, "TopK", x, ints([extent]), axis=axis, largest=descending)


def _scatter(x: Array, index: Array, src: Array, *, axis: int, reduce: str) -> Output:
    unsupported_if(reduce == "mean", "ScatterElements has no mean")
    unsupported_if(src.shape != index.shape, "ScatterElements takes src in the shape of index")
    return node("ScatterElements", x, index, src, axis=axis, reduction=_SCATTERS.get(reduce, reduce))


def _slice(x: Array, *, axis: int, start: int | None, stop: int | None, step: int) -> Output:
    if step < 0 and start is not None and -x.ndim <= axis < x.ndim and start < -x.shape[axis]:
        start = stop = 0  # Nothing is selected, where Slice would move the start to the first element.
    first, last = (0, _FAR) if step > 0 else (-1, -_FAR)
    bounds = (first if start is None else start, last if stop is None else stop)
    return node("Slice", x, *(ints([value]) for value in (*bounds, axis, step)))


def _flip(x: Array, *, axis: Axis) -> Output:
    axes = np.arange(x.ndim) if axis is None else np.atleast_1d(axis)
    if not axes.size:
        return node("Identity", x)
    last, before_first = ints([-1] * axes.size), ints([-_FAR] * axes.size)
    return node("Slice", x, last, before_first, ints(axes), last)


def _pad(x: Array, *, widths: tuple[int, ...], mode: str, value: float) -> Output:
    befores_then_afters = ints(widths[::2] + widths[1::2])
    return node("Pad", x, befores_then_afters, full((), value, x.dtype), mode=_PADDINGS.get(mode, mode))


def _constant(x: Array, *, val: float) -> Output:
    return node(
        "ConstantOfShape", ints(x.shape), value=numpy_helper.from_array(np.full(1, val).astype(x.dtype))
    )


def _float_seed(seed: int) -> float:
    return float(seed % 2**24)  # The attribute is a float32, in which neighbouring seeds must stay apart.


KERNELS: Table = {
    **{op: _unary(op.title()) for op in _UNARY.split()},
    **{op: _unary(operator) for op, operator in _OTHER_UNARY.items()},
    **{op: _binary(operator) for op, operator in _BINARY.items()},
    "cast": lambda x, *, dtype: node("Cast", x, to=type_code(dtype)),
    "fmod": lambda x, y: node("Mod", x, y, fmod=1),
    "where": lambda condition, x, y: node("Where", condition, x, y),
    "clip": _clip,
    "sum": _reduction("ReduceSum", _widened),
    "prod": _reduction("ReduceProd", _widened),
    "mean": _mean,
    "max": _reduction("ReduceMax"),
    "min": _reduction("ReduceMin"),
    "logsumexp": _reduction("ReduceLogSumExp"),
    "argmax": _position("ArgMax"),
    "argmin": _position("ArgMin"),
    "cumsum": lambda x, *, axis: node("CumSum", _widened(x), ints(axis)),
    "cumprod": lambda x, *, axis: node("CumProd", _widened(x), ints(axis)),
    "sort": _sort,
    "topk": lambda x, *, k, axis, largest: several(2, "TopK", x, ints([k]), axis=axis, largest=largest),
    "gather": lambda x, index, *, axis: node("GatherElements", x, index, axis=axis),
    "index_select": lambda x, index, *, axis: node("Gather", x, index, axis=axis),
    "scatter_add": lambda x, index, src, *, axis: _scatter(x, index, src, axis=axis, reduce="sum"),
    "scatter_reduce": _scatter,
    "reshape": lambda x, *, shape: reshaped(x, shape),
    "transpose": lambda x, *, perm: node(
        "Transpose", x, perm=[axis + x.ndim * (axis < 0) for axis in perm] or None
    ),
    "broadcast_to": lambda x, *, shape: node("Expand", x, ints(shape)),
    "flip": _flip,
    "slice": _slice,
    "pad": _pad,
    "tril": lambda x, *, diagonal: node("Trilu", x, ints(diagonal), upper=0),
    "concat": lambda xs, *, axis: node("Concat", *xs, axis=axis),
    "split": lambda x, *, sections, axis: list(several(len(sections), "Split", x, ints(sections), axis=axis)),
    "constant_": _constant,
    "ones_": lambda x: _constant(x, val=1),
    "zeros_": lambda x: _constant(x, val=0),
    "eye_": _unary("EyeLike"),
    "uniform_": lambda x, *, a, b, seed: node(
        "RandomUniformLike", x, low=float(a), high=float(b), seed=_float_seed(seed)
    ),
    "normal_": lambda x, *, mean, std, seed: node(
        "RandomNormalLike", x, mean=float(mean), scale=float(std), seed=_float_seed(seed)
    ),
}
