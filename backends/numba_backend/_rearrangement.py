"""Each op describes its result as views or as places, which the loops that copy and take then follow."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._indexing import added_at, index_select
from optest.backends.numba_backend._movement import assembled
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import copied, store
from optest.backends.numba_backend._support.layout import indices

kernels = Family()

kernels.op("stack", raw=True, moves=True)(lambda xs, *, shape, parts: assembled(shape, parts, xs))
kernels.grad("stack", raw=True)(lambda dout, xs, *, parts: {"xs": [copied(dout[part]) for part in parts]})


@kernels.op("tile", raw=True, moves=True)
def tile(x: Array, *, single: Shape, copies: Shape, shape: Shape) -> Array:
    return store(np.empty(copies, x.dtype), x.reshape(single)).reshape(shape)


@kernels.grad("tile")
def tile_grad(dout: Array, x: Array, *, single: Shape, copies: Shape) -> Gradients:
    return {"x": unbroadcast(dout.reshape(copies), single).reshape(x.shape)}


def owners(counts: Array, runs: int) -> Array:
    """For consecutive runs of these lengths, the run that each element is in."""
    lengths = indices(np.broadcast_to(counts, runs))
    out = np.empty(lengths.sum(), np.int64)
    _number_runs(lengths, out)
    return out


@compiled
def _number_runs(lengths: Array, out: Array) -> None:
    filled = 0
    for run in range(lengths.size):
        for _ in range(lengths[run]):
            out[filled] = run
            filled += 1


@kernels.op("repeat_interleave", raw=True, moves=True)
def repeat_interleave(x: Array, repeats: Array, *, seen: Shape, axis: int) -> Array:
    return index_select(x.reshape(seen), owners(repeats, seen[axis]), axis=axis)


@kernels.grad("repeat_interleave")
def repeat_interleave_grad(dout: Array, x: Array, repeats: Array, *, seen: Shape, axis: int) -> Gradients:
    return {"x": added_at(seen[axis], owners(repeats, seen[axis]), dout, axis).reshape(x.shape)}


@kernels.op("roll", raw=True, moves=True)
def roll(x: Array, *, seen: Shape, shifts: list[int]) -> Array:
    out = x.reshape(seen)
    for axis, shift in enumerate(shifts):
        if shift:
            out = index_select(out, (np.arange(seen[axis]) - shift) % seen[axis], axis=axis)
    return (out if any(shifts) else copied(out)).reshape(x.shape)


@kernels.grad("roll", raw=True)
def roll_grad(dout: Array, x: Array, *, seen: Shape, shifts: list[int]) -> Gradients:
    return {"x": roll(dout, seen=seen, shifts=[-shift for shift in shifts])}


@kernels.op("pixel_shuffle", "pixel_unshuffle", raw=True, moves=True)
def shuffled(x: Array, *, split: Shape, perm: Shape, shape: Shape) -> Array:
    return copied(x.reshape(split).transpose(perm)).reshape(shape)


@kernels.grad("pixel_shuffle", "pixel_unshuffle", raw=True)
def shuffled_grad(dout: Array, x: Array, *, moved: Shape, inverse: Shape) -> Gradients:
    return {"x": shuffled(dout, split=moved, perm=inverse, shape=x.shape)}
