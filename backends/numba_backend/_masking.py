import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._indexing import index_select
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._scatter import overwritten
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import copied, store
from optest.backends.numba_backend._support.layout import bits, dense
from optest.backends.numba_backend._unary import cast

kernels = Family()


def _flags(mask: Array, shape: Shape) -> Array:
    return dense(np.broadcast_to(mask, shape)).ravel()


def _chosen(mask: Array, shape: Shape) -> Array:
    """The flat places at which the mask, broadcast to `shape`, is true."""
    flags = _flags(mask, shape)
    places = np.empty(np.count_nonzero(flags), np.int64)
    _find(flags, places)
    return places


@compiled
def _find(flags: Array, places: Array) -> None:
    found = 0
    for i in range(flags.size):
        if flags[i]:
            places[found] = i
            found += 1


@kernels.op("masked_fill", raw=True, moves=True)
def masked_fill(x: Array, mask: Array, *, value: float) -> Array:
    out = copied(x)
    _fill(_flags(mask, x.shape), bits(np.full(1, value, x.dtype)), bits(out.ravel()))
    return out


@compiled
def _fill(flags: Array, value: Array, out: Array) -> None:
    fill = value[0]
    for i in range(out.size):
        out[i] = fill if flags[i] else out[i]


kernels.grad("masked_fill", raw=True)(lambda dout, x, mask: {"x": masked_fill(dout, mask, value=0)})


@kernels.op("masked_select", raw=True, moves=True)
def masked_select(x: Array, mask: Array, *, shape: Shape) -> Array:
    return index_select(np.broadcast_to(x, shape).ravel(), _chosen(mask, shape), axis=0)


@kernels.grad("masked_select")
def masked_select_grad(dout: Array, x: Array, mask: Array, *, shape: Shape) -> Gradients:
    return {"x": unbroadcast(masked_scatter(np.zeros(shape, x.dtype), mask, dout), x.shape)}


@kernels.op("masked_scatter", raw=True, moves=True)
def masked_scatter(x: Array, mask: Array, source: Array) -> Array:
    return overwritten(x.reshape(-1, 1), _chosen(mask, x.shape), source.reshape(-1, 1)).reshape(x.shape)


@kernels.grad("masked_scatter", raw=True)
def masked_scatter_grad(dout: Array, x: Array, mask: Array, source: Array) -> Gradients:
    used, dsource = masked_select(dout, mask, shape=x.shape), np.zeros(source.size, source.dtype)
    store(dsource[: used.size], used)
    return {"x": masked_fill(dout, mask, value=0), "source": dsource.reshape(source.shape)}


@kernels.op("nonzero")
def nonzero(x: Array) -> list[Array]:
    places = _chosen(x if x.dtype == bool else cast(x, dtype=np.dtype(bool)), x.shape)
    coordinates = np.empty((x.ndim, places.size), np.int64)
    _unravel(places, np.array(x.shape, np.int64), coordinates)
    return list(coordinates)


@compiled
def _unravel(places: Array, shape: Array, coordinates: Array) -> None:
    for i in range(places.size):
        rest = places[i]
        for axis in range(shape.size - 1, -1, -1):
            coordinates[axis, i] = rest % shape[axis]
            rest //= shape[axis]
