"""Every result is a new array, never a view of its input."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import unbroadcast
from optest.backends._array_kernels._support.segments import summed_along
from optest.backends._families import Family
from optest.backends._rules import Plan, has_shape, index_dtype, normal_axis, require, rule, same_dtype
from optest.backends._types import Array, Gradients, Part, Shape

kernels = Family()


@rule("stack")
def stack_rule(xs: list[Array], *, axis: int) -> Plan:
    """The shape of the whole, and the part of it that each array is."""
    require(len(xs) > 0, "xs must hold at least one tensor")
    named, own = {f"xs[{position}]": x for position, x in enumerate(xs)}, xs[0].shape
    same_dtype(**named)
    has_shape(own, **named)
    axis = normal_axis(axis, len(own) + 1)
    parts = [(*[slice(None)] * axis, position, ...) for position in range(len(xs))]
    return {"shape": (*own[:axis], len(xs), *own[axis:]), "parts": parts}


@kernels.op("stack", raw=True, moves=True)
def stack(xp: Namespace, xs: list[Array], *, shape: Shape, parts: list[Part]) -> Array:
    out = xp.empty(shape, xs[0].dtype)
    for part, x in zip(parts, xs, strict=True):
        out[part] = x
    return out


@kernels.grad("stack", raw=True)
def stack_grad(xp: Namespace, dout: Array, xs: list[Array], *, parts: list[Part]) -> Gradients:
    return {"xs": [dout[part].copy() for part in parts]}


@rule("tile")
def tile_rule(x: Array, *, repetitions: tuple[int, ...]) -> Plan:
    """With an axis of copies before each of its own, x has the shape `single` and the result `copies`."""
    require(min(repetitions, default=0) >= 0, f"repetitions must not be negative, but are {repetitions}")
    rank = max(x.ndim, len(repetitions))
    pairs = list(zip(*((1,) * (rank - len(own)) + own for own in (repetitions, x.shape)), strict=True))
    single = tuple(length for _, extent in pairs for length in (1, extent))
    return {"single": single, "copies": sum(pairs, ()), "shape": tuple(map(math.prod, pairs))}


@kernels.op("tile", raw=True, moves=True)
def tile(xp: Namespace, x: Array, *, single: Shape, copies: Shape, shape: Shape) -> Array:
    return xp.broadcast_to(x.reshape(single), copies).copy().reshape(shape)


@kernels.grad("tile")
def tile_grad(xp: Namespace, dout: Array, x: Array, *, single: Shape, copies: Shape) -> Gradients:
    return {"x": unbroadcast(dout.reshape(copies), single).reshape(x.shape)}


@rule("repeat_interleave")
def repeat_interleave_rule(x: Array, repeats: Array, *, axis: int | None) -> Plan:
    """x is read in the shape `seen`, which is flat if there is no axis."""
    index_dtype(repeats=repeats)
    seen, axis = ((x.size,), 0) if axis is None else (x.shape, normal_axis(axis, x.ndim))
    fits = repeats.shape in ((), (1,), (seen[axis],))
    require(fits, f"repeats must hold one count or {seen[axis]}, not have shape {repeats.shape}")
    require(not (repeats < 0).any(), "repeats must not be negative")
    return {"seen": seen, "axis": axis}


def owners(xp: Namespace, counts: Array, runs: int) -> Array:
    """For consecutive runs of these lengths, the run that each element is in."""
    ends = xp.cumsum(xp.broadcast_to(counts, (runs,)).astype(xp.int64))
    return xp.searchsorted(ends, xp.arange(int(ends[-1])), "right") if runs else ends


@kernels.op("repeat_interleave", raw=True, moves=True)
def repeat_interleave(xp: Namespace, x: Array, repeats: Array, *, seen: Shape, axis: int) -> Array:
    return x.reshape(seen).take(owners(xp, repeats, seen[axis]), axis)


@kernels.grad("repeat_interleave", unordered=True)
def repeat_interleave_grad(
    xp: Namespace, dout: Array, x: Array, repeats: Array, *, seen: Shape, axis: int
) -> Gradients:
    return {"x": summed_along(xp, seen[axis], owners(xp, repeats, seen[axis]), dout, axis).reshape(x.shape)}


@rule("roll")
def roll_rule(x: Array, *, shift: int | tuple[int, ...], axis: int | tuple[int, ...] | None) -> Plan:
    """x is read in the shape `seen`. `shifts` has one for each of those axes, from 0 up to its extent."""
    seen, axes = (
        ((x.size,), (0,)) if axis is None else (x.shape, axis if isinstance(axis, tuple) else (axis,))
    )
    given = shift if isinstance(shift, tuple) else (shift,) * len(axes)
    require(len(given) == len(axes), f"shift {shift} must be one number, or one for each of {len(axes)} axes")
    totals = [0] * len(seen)
    for each, places in zip(axes, given, strict=True):
        totals[normal_axis(each, len(seen))] += places
    return {
        "seen": seen,
        "shifts": [total % max(extent, 1) for total, extent in zip(totals, seen, strict=True)],
    }


@kernels.op("roll", raw=True, moves=True)
def roll(xp: Namespace, x: Array, *, seen: Shape, shifts: list[int]) -> Array:
    out = x.reshape(seen)
    for axis, shift in enumerate(shifts):
        if shift:
            before = (slice(None),) * axis
            out = xp.concatenate([out[(*before, slice(-shift, None))], out[(*before, slice(-shift))]], axis)
    return (out if any(shifts) else out.copy()).reshape(x.shape)


@kernels.grad("roll", raw=True)
def roll_grad(xp: Namespace, dout: Array, x: Array, *, seen: Shape, shifts: list[int]) -> Gradients:
    return {"x": roll(xp, dout, seen=seen, shifts=[-shift for shift in shifts])}


@rule("pixel_shuffle")
def pixel_shuffle_rule(x: Array, *, upscale_factor: int) -> Plan:
    (lead, channels, height, width), r = _image(x, "upscale_factor", upscale_factor), upscale_factor
    require(channels % r**2 == 0, f"{channels} channels are no multiple of {r} squared")
    shape = (*x.shape[:-3], channels // r**2, height * r, width * r)
    return _permuted((lead * channels // r**2, r, r, height, width), (0, 3, 1, 4, 2), shape)


@rule("pixel_unshuffle")
def pixel_unshuffle_rule(x: Array, *, downscale_factor: int) -> Plan:
    (lead, channels, height, width), r = _image(x, "downscale_factor", downscale_factor), downscale_factor
    require(height % r == width % r == 0, f"{r} does not divide both sides of {height} by {width}")
    shape = (*x.shape[:-3], channels * r**2, height // r, width // r)
    return _permuted((lead * channels, height // r, r, width // r, r), (0, 2, 4, 1, 3), shape)


def _image(x: Array, name: str, factor: int) -> Shape:
    require(x.ndim >= 3, f"x must have rank 3 or more, not shape {x.shape}")
    require(factor > 0, f"{name} must be positive, not {factor}")
    return math.prod(x.shape[:-3]), *x.shape[-3:]


def _permuted(split: Shape, perm: Shape, shape: Shape) -> Plan:
    """x is given the shape `split`, transposed by `perm` into the shape `moved`, and then given `shape`."""
    moved, inverse = tuple(split[axis] for axis in perm), tuple(map(perm.index, range(len(perm))))
    return {"split": split, "perm": perm, "moved": moved, "inverse": inverse, "shape": shape}


@kernels.op("pixel_shuffle", "pixel_unshuffle", raw=True, moves=True)
def shuffled(xp: Namespace, x: Array, *, split: Shape, perm: Shape, shape: Shape) -> Array:
    return x.reshape(split).transpose(perm).copy().reshape(shape)


@kernels.grad("pixel_shuffle", "pixel_unshuffle", raw=True)
def shuffled_grad(xp: Namespace, dout: Array, x: Array, *, moved: Shape, inverse: Shape) -> Gradients:
    return {"x": shuffled(xp, dout, split=moved, perm=inverse, shape=x.shape)}
