import numpy as np

from optest.backends._families import Family
from optest.backends._rules import with_extent
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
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
