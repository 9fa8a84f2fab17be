"""Op types that change a tensor's shape, or cut and join tensors."""

import math
from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import Dtype, Ints, Numbers, op_type
from optest.paddle._tensor import Tensor, given, moved

_CHANNELS_LAST = ("NHWC", "NDHWC")


@op_type("assign")
def assign(on: Steps, x: Tensor) -> Any:
    return on("reshape", x, shape=x.shape)


@op_type("reshape2", gives="Out XShape")
def reshape(on: Steps, x: Tensor, *, shape: Ints = ()) -> Any:
    """An extent of 0 keeps that of x."""
    kept = [x.shape[at] if extent == 0 and x.values.size else extent for at, extent in enumerate(shape)]
    return on("reshape", x, shape=kept)


@op_type("squeeze2", gives="Out XShape")
def squeeze(on: Steps, x: Tensor, *, axes: Ints = ()) -> Any:
    named = {axis % max(x.ndim, 1) for axis in axes} or range(x.ndim)
    return on("reshape", x, shape=[n for at, n in enumerate(x.shape) if n != 1 or at not in named])


@op_type("unsqueeze2", gives="Out XShape")
def unsqueeze(on: Steps, x: Tensor, *, axes: Ints = ()) -> Any:
    shape = list(x.shape)
    for axis in axes:
        shape.insert(axis % (len(shape) + 1), 1)
    return on("reshape", x, shape=shape)


@op_type("flatten_contiguous_range", gives="Out XShape")
def flatten(on: Steps, x: Tensor, *, start_axis: int, stop_axis: int) -> Any:
    start, stop = start_axis % max(x.ndim, 1), stop_axis % max(x.ndim, 1) + 1
    return on("reshape", x, shape=(*x.shape[:start], math.prod(x.shape[start:stop]), *x.shape[stop:]))


@op_type("flatten2", gives="Out XShape")
def flatten_to_matrix(on: Steps, x: Tensor, *, axis: int = 1) -> Any:
    return on("reshape", x, shape=(math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@op_type("transpose2", "transpose", gives="Out XShape")
def transpose(on: Steps, x: Tensor, *, axis: Ints) -> Any:
    return on("transpose", x, perm=[one % x.ndim for one in axis])


@op_type("concat")
def concat(on: Steps, x: list[Tensor], *, axis: int = 0) -> Any:
    return on("concat", x, axis=axis)


@op_type("stack", gives="Y")
def stack(on: Steps, x: list[Tensor], *, axis: int = 0) -> Any:
    return on("stack", x, axis=axis)


@op_type("split")
def split(on: Steps, x: Tensor, *, sections: Ints = (), num: int = 0, axis: int = 0) -> Any:
    rest = x.shape[axis] - sum(size for size in sections if size != -1)
    sizes = [x.shape[axis] // num] * num if num else [rest if size == -1 else size for size in sections]
    return on("split", x, sections=sizes, axis=axis)


@op_type("unbind")
@op_type("unstack", gives="Y")
def unstack(on: Steps, x: Tensor, *, axis: int = 0, num: int = 0) -> Any:
    parts = on("split", x, sections=[1] * x.shape[axis], axis=axis)
    return [moved(lambda array: array.squeeze(axis), part) for part in parts]


@op_type("slice", "strided_slice")
def slice_(
    on: Steps,
    input: Tensor,
    *,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    strides: Ints = (),
    decrease_axis: Ints = (),
) -> Any:
    out = input
    for axis, start, end, step in zip(axes, starts, ends, strides or [1] * len(axes), strict=True):
        if axis in decrease_axis and (start, end) == (-1, 0):  # As x[-1] is lowered.
            end = out.shape[axis]
        out = on("slice", out, axis=axis, start=start, stop=end, step=step)
    return out.reshape(*(extent for at, extent in enumerate(out.shape) if at not in decrease_axis))


@op_type("set_value")
def set_value(
    on: Steps,
    input: Tensor,
    value_tensor: Tensor | None = None,
    *,
    axes: Ints,
    starts: Ints,
    ends: Ints,
    steps: Ints,
    decrease_axes: Ints = (),
    none_axes: Ints = (),
    values: Numbers = (),
    shape: Ints = (),
    dtype: Dtype = None,
) -> Any:
    bounds = dict(zip(axes, map(slice, starts, ends, steps), strict=True))
    places = np.arange(input.values.size).reshape(input.shape)
    places = places[tuple(bounds.get(axis, slice(None)) for axis in range(input.ndim))]
    places = np.expand_dims(places.squeeze(decrease_axes), none_axes)
    value = value_tensor or given(np.array(values).astype(input.dtype).reshape(shape))
    return on("index_put", input.reshape(-1), [places], value).reshape(*input.shape)


@op_type("tile")
def tile(on: Steps, x: Tensor, *, repeat_times: Ints) -> Any:
    return on("tile", x, repetitions=repeat_times)


@op_type("expand")
def expand_by_counts(on: Steps, x: Tensor, *, expand_times: Ints) -> Any:
    return on("tile", x, repetitions=expand_times)


@op_type("expand_v2")
def expand(on: Steps, x: Tensor, *, shape: Ints = (), expand_shapes: Ints = ()) -> Any:
    """An extent of -1 keeps that of x."""
    shape = expand_shapes or shape
    extents = [x.shape[at - len(shape)] if extent == -1 else extent for at, extent in enumerate(shape)]
    return on("broadcast_to", x, shape=extents)


@op_type("expand_as_v2")
def expand_as(on: Steps, x: Tensor, y: Tensor | None = None, *, target_shape: Ints = ()) -> Any:
    return on("broadcast_to", x, shape=y.shape if y else target_shape)


@op_type("meshgrid")
def meshgrid(on: Steps, x: list[Tensor]) -> Any:
    shape = [one.values.size for one in x]
    lines = [one.reshape(-1, *[1] * (len(x) - 1 - axis)) for axis, one in enumerate(x)]
    return [on("broadcast_to", line, shape=shape) for line in lines]


@op_type("flip", "reverse")
def flip(on: Steps, x: Tensor, *, axis: Ints) -> Any:
    return on("flip", x, axis=axis)


@op_type("roll")
def roll(on: Steps, x: Tensor, *, shifts: Ints, axis: Ints = ()) -> Any:
    return on("roll", x, shift=shifts, axis=axis or None)


@op_type("repeat_interleave")
def repeat_interleave(
    on: Steps,
    x: Tensor,
    repeats_tensor: Tensor | None = None,
    *,
    repeats: int = 0,
    dim: int = 0,
    output_size: int = -1,
) -> Any:
    return on("repeat_interleave", x, repeats_tensor or np.array(repeats), axis=dim)


@op_type("pad")
def pad(on: Steps, x: Tensor, *, paddings: Ints, pad_value: float = 0.0) -> Any:
    return on("pad", x, widths=paddings, value=pad_value)


@op_type("pad3d")
def pad3d(
    on: Steps,
    x: Tensor,
    *,
    paddings: Ints,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str = "NCDHW",
) -> Any:
    """`paddings` starts with the last axis."""
    inner = (*paddings[4:], *paddings[2:4], *paddings[:2])
    widths = (0, 0, *inner, 0, 0) if data_format in _CHANNELS_LAST else (0, 0, 0, 0, *inner)
    return on("pad", x, widths=widths, mode=mode, value=value if mode == "constant" else 0)


@op_type("tril_triu")
def triangle(on: Steps, x: Tensor, *, diagonal: int = 0, lower: bool = False) -> Any:
    return on("tril" if lower else "triu", x, diagonal=diagonal)


@op_type("diagonal")
def diagonal(on: Steps, input: Tensor, *, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return on("diagonal", input, offset=offset, axis1=axis1, axis2=axis2)


@op_type("pixel_shuffle")
def pixel_shuffle(on: Steps, x: Tensor, *, upscale_factor: int, data_format: str = "NCHW") -> Any:
    x, back = channels_first(x, data_format)
    return back(on("pixel_shuffle", x, upscale_factor=upscale_factor))


@op_type("pixel_unshuffle")
def pixel_unshuffle(on: Steps, x: Tensor, *, downscale_factor: int, data_format: str = "NCHW") -> Any:
    x, back = channels_first(x, data_format)
    return back(on("pixel_unshuffle", x, downscale_factor=downscale_factor))


def channels_first(x: Tensor, data_format: str) -> tuple[Tensor, Any]:
    """x with its channels on axis 1, and the function that puts a result's back."""
    if data_format in (*_CHANNELS_LAST, "NLC", "NWC"):
        return x.moveaxis(-1, 1), lambda out: out.moveaxis(1, -1)
    return x, lambda out: out
