"""What several families share."""

from typing import Any

import numpy as np

from optest.backends._adapter import Kernel, Pair
from optest.backends._spatial import margins, per_axis
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, full, ints, node, type_code


def unary_node(operator: str) -> Kernel:
    return lambda x: node(operator, x)


def binary_node(operator: str) -> Kernel:
    return lambda x, y: node(operator, x, y)


def widened(x: Array) -> Any:
    """ONNX keeps an integer type where the catalogue has int64."""
    return node("Cast", x, to=type_code(np.dtype(np.int64))) if x.dtype.kind in "iub" else x


def reshaped(x: Any, shape: Any) -> Output:
    # allowzero makes 0 an extent. It may not stand beside -1, and is not needed there.
    return node("Reshape", x, ints(shape), allowzero=0 in shape)


def affine(x: Array, axis: int, weight: Any, bias: Any) -> tuple[Any, Any]:
    """ONNX requires a weight, and mostly a bias."""
    shape = x.shape[axis:][:1]
    return (
        full(shape, 1, x.dtype) if weight is None else weight,
        full(shape, 0, x.dtype) if bias is None else bias,
    )


def stash_type(x: Array) -> int:
    """The type for a norm's statistics, which is otherwise float32 even for float64."""
    return type_code(np.dtype(np.float64 if x.dtype == np.float64 else np.float32))


def window_attrs(
    rank: int,
    stride: Pair,
    padding: Pair | str,
    dilation: Pair = 1,
    padding_end: Pair | None = None,
    auto_pad: str | None = None,
) -> dict[str, Any]:
    steps = {"strides": per_axis(stride, rank), "dilations": per_axis(dilation, rank)}
    if auto_pad:
        return steps | {"auto_pad": auto_pad.upper()}
    if isinstance(padding, str):
        return steps | {"auto_pad": {"same": "SAME_UPPER"}.get(padding, padding.upper())}
    before, after = zip(*margins(padding, padding_end, rank), strict=True)
    return steps | {"pads": before + after}
