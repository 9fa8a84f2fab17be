"""Sizes that select a kernel's fast paths: whole tiles, and equal extents."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from optest._cases.sizes import Dims
from optest._cases.space import Space
from optest._spec.expressions import names_in
from optest._spec.model import LEADING

_LEAST_TILE = 8
_SCALES = (32, 16, 8)


def depths(space: Space) -> dict[str, int]:
    """For each extent, innermost first: how near the end of a shape it stands. The last axis is 1."""
    found: dict[str, int] = {}
    for names_by_axis in _axes(space):
        for depth, names in enumerate(reversed(names_by_axis), 1):
            found |= {name: min(found.get(name, depth), depth) for name in names if name in space.extents}
    return dict(sorted(found.items(), key=lambda item: item[1]))


def tileable(space: Space) -> list[str]:
    """The extents that kernels cut into tiles: columns, rows and channels that may be long."""
    inner = [name for name, depth in depths(space).items() if depth <= (2 if name == LEADING else 3)]
    return [name for name in inner if space.bounds(name)[1] >= 4 * _LEAST_TILE]


def is_window(space: Space, name: str) -> bool:
    """A short inner extent, such as the width of a convolution's weight. It is then 3."""
    least, most = space.bounds(name)
    return least <= 3 <= most < _LEAST_TILE and depths(space).get(name, 3) < 3


def least(space: Space, name: str) -> int:
    return max(space.bounds(name)[0], 1)


def dims(lengths: dict[Any, int], rank: int = 1) -> Dims:
    return Dims(
        tuple((name, (length,) * rank if name == LEADING else length) for name, length in lengths.items())
    )


def tiles(space: Space, wanted: tuple[int, ...], most: int, work: int) -> Dims:
    """Every tileable extent takes one of `wanted` in turn, halved until no input has over `most` elements."""
    lengths = dict(zip(tileable(space), itertools.cycle(wanted)))
    for name in lengths:
        while lengths[name] > space.bounds(name)[1]:
            lengths[name] //= 2
    others = {
        name: 3 if is_window(space, name) else least(space, name)
        for name in space.extents
        if name not in lengths
    }
    while (
        not _fits(space, lengths | others, most, work) and max(lengths.values(), default=0) >= 2 * _LEAST_TILE
    ):
        lengths[max(reversed(lengths), key=lengths.__getitem__)] //= 2
    for name in (name for name in others if others[name] == 1 and space.bounds(name)[1] > 1):
        others[name] = 2 if _fits(space, lengths | others | {name: 2}, most, work) else 1
    return dims(lengths | others, rank=int(LEADING in lengths))  # A tiled kernel may take no stacks.


def planes(space: Space, tiled: Dims) -> Iterator[Dims]:
    """Several tiles along each of the last two axes, if a third extent has left them no room in `tiled`."""
    names, lengths = tileable(space), dict(tiled.lengths)
    inner = dict(zip(names, (128, 64), strict=False))
    if len(names) < 3 or LEADING in names or any(space.bounds(name)[1] < inner[name] for name in inner):
        return
    if any(lengths[name] < 64 for name in inner):
        yield Dims(tuple((lengths | {name: least(space, name) for name in names} | inner).items()))


def scaled_literals(space: Space, most: int) -> Iterator[Dims]:
    """The numbers in the last two axes as whole tiles. A common factor keeps their sums and ratios."""
    shapes = [tensor.shape or [] for own in space.tensors.values() for tensor in own]
    numbers = [number for number in space.literals if any(number in shape[-2:] for shape in shapes)]
    free = dict.fromkeys(tileable(space), 32)
    for scale in _SCALES if any(number % _LEAST_TILE for number in numbers) else ():
        lengths: dict[Any, int] = {**free, **{number: scale * number for number in numbers}}
        axes = (
            [lengths.get(one, one if isinstance(one, int) else 32 if one != LEADING else 2) for one in shape]
            for shape in shapes
        )
        if max(map(math.prod, axes)) <= most:
            yield dims(lengths)
            return


def cube(space: Space, length: int, rank: int) -> Dims:
    """Every axis has one length, and the first input this rank if it may. Windows are square."""
    lengths = {
        name: length if space.bounds(name)[1] >= length else least(space, name) for name in space.extents
    }
    lengths |= {name: 3 for name in lengths if is_window(space, name)}
    others = next((len(axes) - 1 for axes in _axes(space) if [LEADING] in axes), 0)
    return dims(lengths, max(rank - others, 0))


def _axes(space: Space) -> list[list[list[str]]]:
    """The names in each axis of each input."""
    shapes = [tensor.shape or [] for own in space.tensors.values() for tensor in own]
    return [[[LEADING] if pattern == LEADING else names_in(pattern) for pattern in shape] for shape in shapes]


def _fits(space: Space, lengths: dict[str, int], most: int, work: int) -> bool:
    """The work is the product of all the extents. It also bounds an output that is larger than any input."""
    sizes = [math.prod(lengths.get(name, 1) for names in axes for name in names) for axes in _axes(space)]
    return max(sizes, default=0) <= most and math.prod(lengths.values()) <= work
