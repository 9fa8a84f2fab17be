from jax import Array, lax

from optest.backends._adapter import Table, unsupported_if
from optest.backends.jax_backend._support import from_front, places_of

_SCATTERS = {"sum": "add", "prod": "multiply", "amax": "max", "amin": "min"}


def _scatter(x: Array, index: Array, src: Array, *, axis: int, reduce: str) -> Array:
    unsupported_if(reduce not in _SCATTERS, f"JAX has no scatter for {reduce}")
    used = lax.slice(src, [0] * index.ndim, index.shape)
    return getattr(x.at[places_of(x, index, axis)], _SCATTERS[reduce])(used)


def _index_add(x: Array, index: Array, source: Array, *, axis: int) -> Array:
    return x.at[(*[slice(None)] * from_front(x, axis), index)].add(source)


KERNELS: Table = {
    "scatter_add": lambda x, index, src, *, axis: _scatter(x, index, src, axis=axis, reduce="sum"),
    "scatter_reduce": _scatter,
    "scatter": lambda x, index, src, *, axis: x.at[places_of(x, index, axis)].set(src),
    "index_add": _index_add,
}

UNORDERED = ["scatter", "index_add", "scatter_add", "scatter_reduce"]
