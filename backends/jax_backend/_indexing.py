from functools import partial

import jax.numpy as jnp
from jax import Array, nn, vmap

from optest.backends._adapter import Table, unsupported_if
from optest.backends.jax_backend._support import places_of


def _gather_nd(x: Array, index: Array, *, batch_dims: int) -> Array:
    if batch_dims:
        return vmap(partial(_gather_nd, batch_dims=batch_dims - 1))(x, index)
    return x[jnp.unstack(index, axis=-1)]


def _one_hot(x: Array, *, num_classes: int) -> Array:
    unsupported_if(num_classes == -1, "JAX does not infer the number of classes")
    return nn.one_hot(x, num_classes, dtype=jnp.int64)


KERNELS: Table = {
    "gather": lambda x, index, *, axis: x[places_of(x, index, axis)],
    "index_select": lambda x, index, *, axis: jnp.take(x, index, axis),
    "gather_nd": _gather_nd,
    "diagonal": lambda x, *, offset, axis1, axis2: jnp.diagonal(x, offset, axis1, axis2),
    "one_hot": _one_hot,
}

UNORDERED = ["gather_nd", "gather", "index_select"]
