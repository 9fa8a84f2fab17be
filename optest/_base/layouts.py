"""Ways to lay one array's values out in memory."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

CONTIGUOUS = "contiguous"
LAYOUTS = (CONTIGUOUS, "transposed", "stepped", "padded", "offset", "reversed", "broadcast", "channels_last")
OWN = "own"  # Whatever strides a caller's array has.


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
        case "padded":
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


@lru_cache(maxsize=1024)
def geometry(layout: str, shape: tuple[int, ...], guard: int) -> Geometry:
    """The view, with `guard` elements to spare around it, and around a reading that ignores its strides."""
    rank = len(shape)
    order = {"transposed": [*range(rank - 2), rank - 1, rank - 2], "channels_last": [0, 2, 3, 1]}
    strides, step = [0] * rank, 2 if layout == "stepped" else 1
    for axis in reversed(order.get(layout, range(rank))):
        strides[axis] = step
        padding = 3 if layout == "padded" and axis == rank - 1 else 0
        step *= max(shape[axis], 1) + padding
    offset = guard + 1 if layout == "offset" else guard
    if layout == "broadcast":
        strides[broadcast_axis(shape)] = 0
    if layout == "reversed":
        offset += math.prod(shape) - 1
        strides = [-stride for stride in strides]
    return Geometry(tuple(strides), offset, offset + (step if 0 not in shape else 0) + guard)
