import numpy as np
from numpy.lib.stride_tricks import as_strided

from optest.backends._families import Family
from optest.backends._rules import with_extent
from optest.backends._types import Array, Axes, Gradients, Shape
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import copied, store
from optest.backends.numba_backend._support.layout import bits, dense, folded, indices

kernels = Family()


@kernels.op("index_select", raw=True, moves=True)
def index_select(x: Array, index: Array, *, axis: int) -> Array:
    out = np.empty(with_extent(x.shape, axis, index.size), x.dtype)
    _take(folded(dense(bits(x)), axis, axis + 1), indices(index), folded(bits(out), axis, axis + 1))
    return out


@compiled
def _take(x: Array, index: Array, out: Array) -> None:
    for outer in range(out.shape[0]):
        for i in range(index.size):
            for inner in range(out.shape[2]):
                out[outer, i, inner] = x[outer, index[i], inner]


@kernels.grad("index_select")
def index_select_grad(dout: Array, x: Array, index: Array, *, axis: int) -> Gradients:
    return {"x": added_at(x.shape[axis], index, dout, axis)}


def added_at(extent: int, index: Array, values: Array, axis: int) -> Array:
    """The adjoint of index_select along an axis of length `extent`."""
    total = np.zeros(with_extent(values.shape, axis, extent), values.dtype)
    _add_at(folded(values, axis, axis + 1), indices(index), folded(total, axis, axis + 1))
    return total


@compiled
def _add_at(values: Array, index: Array, total: Array) -> None:
    for outer in range(values.shape[0]):
        for i in range(index.size):
            for inner in range(values.shape[2]):
                total[outer, index[i], inner] += values[outer, i, inner]


def flat_places(x: Array, index: Array, axis: int) -> Array:
    """The flat place in x that each element of index names."""
    coordinates = list(np.indices(index.shape, sparse=True))
    coordinates[axis] = index
    return indices(np.ravel_multi_index(coordinates, x.shape) if index.size else index)


@kernels.op("gather", raw=True, moves=True)
def gather(x: Array, index: Array, *, axis: int) -> Array:
    return index_select(x.ravel(), flat_places(x, index, axis), axis=0).reshape(index.shape)


@kernels.grad("gather")
def gather_grad(dout: Array, x: Array, index: Array, *, axis: int) -> Gradients:
    return {"x": added_at(x.size, flat_places(x, index, axis), dout.ravel(), 0).reshape(x.shape)}


def flat_rows(shape: Shape, coordinates: list[Array]) -> Array:
    """The places that coordinates on the leading axes name, once those axes are made one."""
    spread = np.broadcast_arrays(*coordinates)
    rows = np.zeros(spread[0].size, np.int64)
    for extent, coordinate in zip(shape, spread, strict=False):
        _descend(indices(coordinate.flatten()), extent, rows)
    return rows


@compiled
def _descend(coordinates: Array, extent: int, rows: Array) -> None:
    for i in range(rows.size):
        rows[i] = rows[i] * extent + coordinates[i] % extent


def _named_rows(x: Array, index: Array, batch_dims: int) -> Array:
    batch = np.indices(index.shape[:-1], sparse=True)[:batch_dims]
    return flat_rows(x.shape, [*batch, *np.moveaxis(index, -1, 0)])


@kernels.op("gather_nd", raw=True, moves=True)
def gather_nd(x: Array, index: Array, *, batch_dims: int, table: Shape, shape: Shape) -> Array:
    return index_select(x.reshape(table), _named_rows(x, index, batch_dims), axis=0).reshape(shape)


@kernels.grad("gather_nd")
def gather_nd_grad(dout: Array, x: Array, index: Array, *, batch_dims: int, table: Shape) -> Gradients:
    rows = _named_rows(x, index, batch_dims)
    return {"x": added_at(table[0], rows, dout.reshape(rows.size, table[1]), 0).reshape(x.shape)}


def _diagonal_view(x: Array, perm: Axes, corner: Shape, length: int) -> Array:
    """Of the bits of x."""
    block = bits(x).transpose(perm)[..., corner[0] :, corner[1] :]
    return as_strided(block, (*block.shape[:-2], length), (*block.strides[:-2], sum(block.strides[-2:])))


@kernels.op("diagonal", raw=True, moves=True)
def diagonal(x: Array, *, perm: Axes, corner: Shape, length: int) -> Array:
    return copied(_diagonal_view(x, perm, corner, length)).view(x.dtype)


@kernels.grad("diagonal", raw=True)
def diagonal_grad(dout: Array, x: Array, *, perm: Axes, corner: Shape, length: int) -> Gradients:
    dx = np.zeros(x.shape, x.dtype)
    store(_diagonal_view(dx, perm, corner, length), bits(dout))
    return {"x": dx}


@kernels.op("one_hot")
def one_hot(x: Array, *, num_classes: int) -> Array:
    out = np.zeros((*x.shape, num_classes), np.int64)
    _mark(indices(x), folded(out, x.ndim))
    return out


@compiled
def _mark(classes: Array, out: Array) -> None:
    for i in range(classes.size):
        out[i, classes[i]] = 1
