"""Every result is a new array, never a view of its input."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import unbroadcast
from optest.backends._array_kernels._support.segments import summed_along
from optest.backends._families import Family
from optest.backends._precision import as_bytes
from optest.backends._rules import (
    Plan,
    broadcasts_to,
    has_rank,
    has_shape,
    normal_axes,
    normal_axis,
    one_of,
    require,
    rule,
    same_dtype,
    with_extent,
)
from optest.backends._types import Array, Gradients, Part, Shape

kernels = Family()


def _placed(xp: Namespace, shape: Shape, part: Part, values: Array, fill: float = 0) -> Array:
    out = xp.full(shape, fill, values.dtype)
    out[part] = values
    return out


@rule("reshape")
def reshape_rule(x: Array, *, shape: tuple[int, ...]) -> Plan:
    known = math.prod(extent for extent in shape if extent != -1)
    inferred = x.size // known if known and shape.count(-1) == 1 else -1
    full = tuple(inferred if extent == -1 else extent for extent in shape)
    require(min(full, default=0) >= 0 and math.prod(full) == x.size, f"{x.shape} cannot become {shape}")
    return {"shape": full}


@kernels.op("reshape", raw=True, moves=True)
def reshape(xp: Namespace, x: Array, *, shape: Shape) -> Array:
    return x.flatten().reshape(shape)


@kernels.grad("reshape", raw=True)
def reshape_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": reshape(xp, dout, shape=x.shape)}


@rule("transpose")
def transpose_rule(x: Array, *, perm: tuple[int, ...]) -> Plan:
    require(len(perm) == x.ndim, f"perm {perm} must name each of {x.ndim} axes")
    perm = normal_axes(perm, x.ndim)
    return {"perm": perm, "inverse": tuple(map(perm.index, range(x.ndim)))}


@kernels.op("transpose", raw=True, moves=True)
def transpose(xp: Namespace, x: Array, *, perm: Shape) -> Array:
    return x.transpose(perm).copy()


@kernels.grad("transpose", raw=True)
def transpose_grad(xp: Namespace, dout: Array, x: Array, *, inverse: Shape) -> Gradients:
    return {"x": transpose(xp, dout, perm=inverse)}


@rule("broadcast_to")
def broadcast_to_rule(x: Array, *, shape: tuple[int, ...]) -> None:
    broadcasts_to(shape, x=x)


@kernels.op("broadcast_to", raw=True, moves=True)
def broadcast_to(xp: Namespace, x: Array, *, shape: Shape) -> Array:
    return xp.broadcast_to(x, shape).copy()


@kernels.grad("broadcast_to")
def broadcast_to_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": unbroadcast(dout, x.shape)}


@rule("flip")
def flip_rule(x: Array, *, axis: int | tuple[int, ...] | None) -> Plan:
    axes = normal_axes(axis, x.ndim)
    return {"part": (..., *(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim)))}


@rule("slice")
def slice_rule(x: Array, *, axis: int, start: int | None, stop: int | None, step: int) -> Plan:
    require(step != 0, "step must not be 0")
    return {"part": _along(normal_axis(axis, x.ndim), slice(start, stop, step))}


@kernels.op("flip", "slice", raw=True, moves=True)
def sliced(xp: Namespace, x: Array, *, part: Part) -> Array:
    return x[part].copy()


@kernels.grad("flip", "slice", raw=True)
def sliced_grad(xp: Namespace, dout: Array, x: Array, *, part: Part) -> Gradients:
    return {"x": _placed(xp, x.shape, part, dout)}


@rule("pad")
def pad_rule(x: Array, *, widths: tuple[int, ...], mode: str, value: float) -> Plan:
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
    fill = as_bytes(np.array(value).astype(x.dtype)).item()
    return parts | {"shape": tuple(shape), "sources": sources, "value": fill}


@kernels.op("pad", raw=True, moves=True)
def pad(
    xp: Namespace,
    x: Array,
    *,
    shape: Shape,
    kept: Part,
    inside: Part,
    sources: dict[int, np.ndarray],
    value: float,
) -> Array:
    if not sources:
        return _placed(xp, shape, inside, x[kept], value)
    for axis, places in sources.items():
        x = x.take(xp.asarray(places), axis)
    return x


@kernels.grad("pad", unordered=True)
def pad_grad(
    xp: Namespace, dout: Array, x: Array, *, kept: Part, inside: Part, sources: dict[int, np.ndarray]
) -> Gradients:
    if not sources:
        return {"x": _placed(xp, x.shape, kept, dout[inside])}
    for axis, places in sources.items():
        dout = summed_along(xp, x.shape[axis], xp.asarray(places), dout, axis)
    return {"x": dout}


def _sources(extent: int, before: int, after: int, mode: str) -> np.ndarray:
    places, last = np.arange(-before, extent + after), extent - 1
    widest = {"reflect": last, "circular": extent}.get(mode, math.inf)
    require(extent > 0 and max(before, after) <= widest, f"an extent of {extent} is too short to {mode}-pad")
    if mode == "reflect":
        return last - abs(last - abs(places))
    return places % extent if mode == "circular" else places.clip(0, last)


@rule("tril", "triu")
def tril_rule(x: Array, *, diagonal: int) -> Plan:
    require(x.ndim >= 2, f"x must have rank 2 or more, not shape {x.shape}")
    return {"diagonal": min(max(diagonal, -x.shape[-2]), x.shape[-1])}


@kernels.op("tril", moves=True)
def tril(xp: Namespace, x: Array, *, diagonal: int) -> Array:
    rows, columns = x.shape[-2:]
    return xp.where(xp.arange(columns) <= xp.arange(rows)[:, None] + diagonal, x, xp.zeros((), x.dtype))


@kernels.grad("tril")
def tril_grad(xp: Namespace, dout: Array, x: Array, *, diagonal: int) -> Gradients:
    return {"x": tril(xp, dout, diagonal=diagonal)}


@kernels.op("triu", moves=True)
def triu(xp: Namespace, x: Array, *, diagonal: int) -> Array:
    return tril(xp, x.swapaxes(-1, -2), diagonal=-diagonal).swapaxes(-1, -2)


@kernels.grad("triu")
def triu_grad(xp: Namespace, dout: Array, x: Array, *, diagonal: int) -> Gradients:
    return {"x": triu(xp, dout, diagonal=diagonal)}


@rule("concat")
def concat_rule(xs: list[Array], *, axis: int) -> Plan:
    require(len(xs) > 0, "xs must hold at least one tensor")
    named = {f"xs[{position}]": x for position, x in enumerate(xs)}
    same_dtype(**named)
    has_rank(xs[0].ndim, **named)
    axis = normal_axis(axis, xs[0].ndim)
    for name, x in named.items():
        has_shape(with_extent(xs[0].shape, axis, x.shape[axis]), **{name: x})
    return _pieces(xs[0].shape, axis, [x.shape[axis] for x in xs])


@kernels.op("concat", raw=True, moves=True)
def concat(xp: Namespace, xs: list[Array], *, axis: int) -> Array:
    return xp.concatenate(xs, axis)


@kernels.grad("concat", raw=True)
def concat_grad(xp: Namespace, dout: Array, xs: list[Array], *, parts: list[Part]) -> Gradients:
    return {"xs": split(xp, dout, parts=parts)}


@rule("split")
def split_rule(x: Array, *, sections: tuple[int, ...], axis: int) -> Plan:
    axis = normal_axis(axis, x.ndim)
    valid = min(sections, default=-1) >= 0 and sum(sections) == x.shape[axis]
    require(valid, f"sections {sections} do not divide up an extent of {x.shape[axis]}")
    return _pieces(x.shape, axis, sections)


@kernels.op("split", raw=True, moves=True)
def split(xp: Namespace, x: Array, *, parts: list[Part]) -> list[Array]:
    return [x[part].copy() for part in parts]


@kernels.grad("split", raw=True)
def split_grad(xp: Namespace, dout: list[Array], x: Array, *, axis: int) -> Gradients:
    return {"x": concat(xp, dout, axis=axis)}


def _pieces(shape: tuple[int, ...], axis: int, sizes: Sequence[int]) -> Plan:
    """The shape of the whole, and the part of it that each piece is."""
    parts = [_along(axis, slice(*bounds)) for bounds in pairwise(accumulate(sizes, initial=0))]
    return {"axis": axis, "parts": parts, "shape": with_extent(shape, axis, sum(sizes))}


def _along(axis: int, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, part)
