"""Each op describes its result as a view, and the one strided copy loop makes it an array of its own."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Part, Shape
from optest.backends.numba_backend._indexing import added_at, index_select
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import copied, store
from optest.backends.numba_backend._support.layout import bits, folded

kernels = Family()


def assembled(shape: Shape, parts: list[Part], pieces: list[Array], fill: float = 0) -> Array:
    out = np.full(shape, fill, pieces[0].dtype)
    for part, piece in zip(parts, pieces, strict=True):
        store(out[part], piece)
    return out


kernels.op("reshape", raw=True, moves=True)(lambda x, *, shape: copied(x).reshape(shape))
kernels.grad("reshape", raw=True)(lambda dout, x: {"x": copied(dout).reshape(x.shape)})

kernels.op("transpose", raw=True, moves=True)(lambda x, *, perm: copied(x.transpose(perm)))
kernels.grad("transpose", raw=True)(lambda dout, x, *, inverse: {"x": copied(dout.transpose(inverse))})

kernels.op("broadcast_to", raw=True, moves=True)(lambda x, *, shape: store(np.empty(shape, x.dtype), x))
kernels.grad("broadcast_to")(lambda dout, x: {"x": unbroadcast(dout, x.shape)})

kernels.op("flip", "slice", raw=True, moves=True)(lambda x, *, part: copied(x[part]))
kernels.grad("flip", "slice", raw=True)(lambda dout, x, *, part: {"x": assembled(x.shape, [part], [dout])})

kernels.op("concat", raw=True, moves=True)(lambda xs, *, shape, parts: assembled(shape, parts, xs))
kernels.grad("concat", raw=True)(lambda dout, xs, *, parts: {"xs": [copied(dout[part]) for part in parts]})

kernels.op("split", raw=True, moves=True)(lambda x, *, parts: [copied(x[part]) for part in parts])
kernels.grad("split", raw=True)(lambda dout, x, *, parts: {"x": assembled(x.shape, parts, dout)})


@kernels.op("pad", raw=True, moves=True)
def pad(
    x: Array, *, shape: Shape, kept: Part, inside: Part, sources: dict[int, Array], value: float
) -> Array:
    for axis in sources:
        x = index_select(x, sources[axis], axis=axis)
    return x if sources else assembled(shape, [inside], [x[kept]], value)


@kernels.grad("pad")
def pad_grad(dout: Array, x: Array, *, kept: Part, inside: Part, sources: dict[int, Array]) -> Gradients:
    for axis in sources:
        dout = added_at(x.shape[axis], sources[axis], dout, axis)
    return {"x": dout if sources else assembled(x.shape, [kept], [dout[inside]])}


@kernels.op("tril", raw=True, moves=True)
def tril(x: Array, *, diagonal: int) -> Array:
    return _banded(x, -x.shape[-2], diagonal)


@kernels.op("triu", raw=True, moves=True)
def triu(x: Array, *, diagonal: int) -> Array:
    return _banded(x, diagonal, x.shape[-1])


kernels.grad("tril", raw=True)(lambda dout, x, *, diagonal: {"x": tril(dout, diagonal=diagonal)})
kernels.grad("triu", raw=True)(lambda dout, x, *, diagonal: {"x": triu(dout, diagonal=diagonal)})


def _banded(x: Array, lowest: int, highest: int) -> Array:
    """A copy that keeps these diagonals and those between them."""
    out = copied(x)
    _clear_outside(folded(bits(out), -2, -1), lowest, highest)
    return out


@compiled
def _clear_outside(matrices: Array, lowest: int, highest: int) -> None:
    for matrix in range(matrices.shape[0]):
        for row in range(matrices.shape[1]):
            for column in range(min(row + lowest, matrices.shape[2])):
                matrices[matrix, row, column] = 0
            for column in range(max(row + highest + 1, 0), matrices.shape[2]):
                matrices[matrix, row, column] = 0
