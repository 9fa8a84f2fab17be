import numpy as np

from optest.backends._adapter import Axis, Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, full, ints, node, several
from optest.backends.onnxruntime_backend._support import reshaped

_PADDINGS = {"replicate": "edge", "circular": "wrap"}
_FAR = 2**63 - 1  # Slice clamps it to the end of an axis.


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


KERNELS: Table = {
    "reshape": lambda x, *, shape: reshaped(x, shape),
    "transpose": lambda x, *, perm: node(
        "Transpose", x, perm=[axis + x.ndim if axis < 0 else axis for axis in perm] or None
    ),
    "broadcast_to": lambda x, *, shape: node("Expand", x, ints(shape)),
    "flip": _flip,
    "slice": _slice,
    "pad": _pad,
    "tril": lambda x, *, diagonal: node("Trilu", x, ints(diagonal), upper=0),
    "concat": lambda xs, *, axis: node("Concat", *xs, axis=axis),
    "split": lambda x, *, sections, axis: list(several(len(sections), "Split", x, ints(sections), axis=axis)),
    "triu": lambda x, *, diagonal: node("Trilu", x, ints(diagonal), upper=1),
}
