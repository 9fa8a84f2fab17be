import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from optest.backends._arguments import (
    Plan,
    broadcasts_to,
    checks,
    has_rank,
    has_shape,
    normal_axes,
    normal_axis,
    one_of,
    require,
    same_dtype,
    with_extent,
)
from optest.backends._precision import rounded
from optest.backends._types import Array


@checks("reshape")
def reshape(x: Array, *, shape: tuple[int, ...]) -> Plan:
    known = math.prod(extent for extent in shape if extent != -1)
    inferred = x.size // known if known and shape.count(-1) == 1 else -1
    full = tuple(inferred if extent == -1 else extent for extent in shape)
    require(min(full, default=0) >= 0 and math.prod(full) == x.size, f"{x.shape} cannot become {shape}")
    return {"shape": full}


@checks("transpose")
def transpose(x: Array, *, perm: tuple[int, ...]) -> Plan:
    require(len(perm) == x.ndim, f"perm {perm} must name each of {x.ndim} axes")
    perm = normal_axes(perm, x.ndim)
    return {"perm": perm, "inverse": tuple(map(perm.index, range(x.ndim)))}


@checks("broadcast_to")
def broadcast_to(x: Array, *, shape: tuple[int, ...]) -> None:
    broadcasts_to(shape, x=x)


@checks("flip")
def flip(x: Array, *, axis: int | tuple[int, ...] | None) -> Plan:
    axes = normal_axes(axis, x.ndim)
    return {"part": (..., *(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim)))}


@checks("slice")
def sliced(x: Array, *, axis: int, start: int | None, stop: int | None, step: int) -> Plan:
    require(step != 0, "step must not be 0")
    return {"part": _along(normal_axis(axis, x.ndim), slice(start, stop, step))}


@checks("pad")
def pad(x: Array, *, widths: tuple[int, ...], mode: str, value: float) -> Plan:
    """x[kept] lands at out[inside]. But for constant padding, `sources` has the places that axes copy."""
    one_of("mode", mode, "constant", "reflect", "replicate", "circular")
    require(len(widths) == 2 * x.ndim, f"widths must hold a before and an after for each of {x.ndim} axes")
    shape, kept, inside, sources = [], [], [], {}
    for axis, (extent, before, after) in enumerate(zip(x.shape, widths[::2], widths[1::2], strict=True)):
        start, stop = max(-before, 0), extent + min(after, 0)
        require(
            start <= stop, f"widths {before} and {after} crop more than the {extent} places of axis {axis}"
        )
        shape.append(before + extent + after)
        kept.append(slice(start, stop))
        inside.append(slice(start + before, stop + before))
        if mode != "constant" and (before or after):
            sources[axis] = _sources(extent, before, after, mode)
    parts = {"kept": (..., *kept), "inside": (..., *inside)}
    return parts | {"shape": tuple(shape), "sources": sources, "value": rounded(value, x.dtype)}


def _sources(extent: int, before: int, after: int, mode: str) -> np.ndarray:
    places, last = np.arange(-before, extent + after), extent - 1
    widest = {"reflect": last, "circular": extent}.get(mode, math.inf)
    require(extent > 0 and max(before, after) <= widest, f"an extent of {extent} is too short to {mode}-pad")
    if mode == "reflect":
        return last - abs(last - abs(places))
    return places % extent if mode == "circular" else places.clip(0, last)


@checks("tril")
def tril(x: Array, *, diagonal: int) -> Plan:
    require(x.ndim >= 2, f"x must have rank 2 or more, not shape {x.shape}")
    return {"diagonal": min(max(diagonal, -x.shape[-2]), x.shape[-1])}


@checks("concat")
def concat(xs: list[Array], *, axis: int) -> Plan:
    require(len(xs) > 0, "xs must hold at least one tensor")
    named = {f"xs[{position}]": x for position, x in enumerate(xs)}
    same_dtype(**named)
    has_rank(xs[0].ndim, **named)
    axis = normal_axis(axis, xs[0].ndim)
    for name, x in named.items():
        has_shape(with_extent(xs[0].shape, axis, x.shape[axis]), **{name: x})
    return _pieces(xs[0].shape, axis, [x.shape[axis] for x in xs])


@checks("split")
def split(x: Array, *, sections: tuple[int, ...], axis: int) -> Plan:
    axis = normal_axis(axis, x.ndim)
    valid = min(sections, default=-1) >= 0 and sum(sections) == x.shape[axis]
    require(valid, f"sections {sections} do not divide up an extent of {x.shape[axis]}")
    return _pieces(x.shape, axis, sections)


def _pieces(shape: tuple[int, ...], axis: int, sizes: Sequence[int]) -> Plan:
    """The shape of the whole, and the part of it that each piece is."""
    parts = [_along(axis, slice(*bounds)) for bounds in pairwise(accumulate(sizes, initial=0))]
    return {"axis": axis, "parts": parts, "shape": with_extent(shape, axis, sum(sizes))}


def _along(axis: int, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, part)
