import jax.numpy as jnp
from jax import Array

from optest.backends._adapter import Table
from optest.backends.jax_backend._support import from_front


def _slice_scatter(
    x: Array, src: Array, *, axis: int, start: int | None, stop: int | None, step: int
) -> Array:
    return x.at[(*[slice(None)] * from_front(x, axis), slice(start, stop, step))].set(src)


def _index_put(x: Array, indices: list[Array], values: Array, *, accumulate: bool) -> Array:
    named = x.at[tuple(indices)]
    return named.add(values) if accumulate else named.set(values)


KERNELS: Table = {
    "copy_": lambda x, src: jnp.broadcast_to(src.astype(x.dtype), x.shape),
    "slice_scatter": _slice_scatter,
    "index_put": _index_put,
}

UNORDERED = ["index_put"]
