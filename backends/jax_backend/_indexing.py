import jax.numpy as jnp

from optest.backends._adapter import Table
from optest.backends.jax_backend._support import places_of

KERNELS: Table = {
    "gather": lambda x, index, *, axis: x[places_of(x, index, axis)],
    "index_select": lambda x, index, *, axis: jnp.take(x, index, axis),
}

UNORDERED = ["gather", "index_select"]
