import jax.numpy as jnp
from jax import Array

from optest.backends._adapter import Table, unsupported_if
from optest.backends.jax_backend._support import concrete


def _searchsorted(x: Array, values: Array, sorter: Array | None, *, side: str) -> Array:
    unsupported_if(x.ndim > 1, "JAX searches one vector")
    return jnp.searchsorted(x, values, side, sorter).astype(jnp.int64)


KERNELS: Table = {
    "unique": lambda x: jnp.unique(concrete(x), return_inverse=True, return_counts=True),
    "searchsorted": _searchsorted,
}
