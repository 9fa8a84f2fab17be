"""Ways to lay one array's values out in memory."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

CONTIGUOUS = "contiguous"
COMMON_LAYOUTS = ("transposed", "stepped", "padded", "offset", "reversed", "broadcast", "channels_last")
RARER_LAYOUTS = ("swapped", "fortran", "rotated", "sliced", "cropped")
LAYOUTS = (CONTIGUOUS, *COMMON_LAYOUTS, *RARER_LAYOUTS)
RANKS = {"channels_last": 4, "swapped": 4, "fortran": 3, "rotated": 3, "cropped": 3}  # That show them best.
STAND_INS = ("stepped", "sliced", "transposed", "offset")  # For a view that cannot be made, in this order.
OWN = "own"  # Whatever strides a caller's array has, or a spec states.


class Geometry(NamedTuple):
    """A view into a flat base of `length` elements. What the view skips is there to be poisoned."""

    strides: tuple[int, ...]
    offset: int
    length: int


def applies(layout: str, shape: Sequence[int]) -> bool:
    """Whether a layout differs from the contiguous one for this shape."""
    if 0 in shape:
        return layout == CONTIGUOUS
    match layout:
        case "transposed":
            return len(shape) >= 2 and min(shape[-2:]) > 1
        case "channels_last":
            return len(shape) == 4 and shape[1] > 1 and shape[2] * shape[3] > 1
        case "swapped":
            return len(shape) >= 3 and min(shape[-3:-1]) > 1
        case "fortran" | "rotated":
            return sum(extent > 1 for extent in shape) >= 3 and shape[0] > 1
        case "cropped":
            return math.prod(shape[:-2]) > 1
        case "padded" | "sliced":
            return math.prod(shape[:-1]) > 1
        case "stepped" | "reversed" | "broadcast":
            return math.prod(shape) > 1
    return True


def broadcast_axis(shape: Sequence[int]) -> int:
    return next(axis for axis, extent in enumerate(shape) if extent > 1)


def own_geometry(shape: Sequence[int], strides: Sequence[int], guard: int) -> Geometry:
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    offset = guard - sum(reach for reach in reaches if reach < 0)
    span = max(sum(reach for reach in reaches if reach > 0) + 1, math.prod(shape))
    return Geometry(tuple(strides), offset, offset + span + guard)


def with_strides(array: np.ndarray, strides: Sequence[int] | None) -> np.ndarray:
    """A copy with these strides, in elements. Where it overlaps itself, one of the values stands for all."""
    if not strides or not array.size or len(strides) != array.ndim:
        return array
    memory = np.zeros(own_geometry(array.shape, strides, 0).length * array.itemsize, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, memory, 0, [stride * array.itemsize for stride in strides])
    copy[...] = array
    return copy


@lru_cache(maxsize=1024)
def geometry(layout: str, shape: tuple[int, ...], guard: int) -> Geometry:
    """The view, with `guard` elements to spare around it, and around a reading that ignores its strides."""
    rank = len(shape)
    strides, step = [0] * rank, 2 if layout == "stepped" else 1
    for axis in reversed(_axis_order(layout, rank)):
        strides[axis] = step
        step *= max(shape[axis], 1) + _spare(layout, axis - rank, shape[axis])
    offset = guard + (1 if layout == "offset" else shape[-1] if layout == "sliced" else 0)
    if layout == "broadcast":
        strides[broadcast_axis(shape)] = 0
    if layout == "reversed":
        offset += math.prod(shape) - 1
        strides = [-stride for stride in strides]
    return Geometry(tuple(strides), offset, offset + (step if 0 not in shape else 0) + guard)


def _axis_order(layout: str, rank: int) -> Sequence[int]:
    """From the outermost in memory to the innermost."""
    orders = {
        "transposed": [*range(rank - 2), rank - 1, rank - 2],
        "channels_last": [0, 2, 3, 1],
        "swapped": [*range(rank - 3), rank - 2, rank - 3, rank - 1],
        "fortran": [*reversed(range(rank))],
        "rotated": [*range(1, rank), 0],
    }
    return orders.get(layout, range(rank))


def _spare(layout: str, axis: int, extent: int) -> int:
    """How much longer than the view its base is, on an axis that is counted from the end."""
    if layout == "sliced":
        return extent if axis == -1 else 1
    return 3 if (layout, axis) in (("padded", -1), ("cropped", -2)) else 0
