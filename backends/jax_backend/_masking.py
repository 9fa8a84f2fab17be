import jax.numpy as jnp
import numpy as np
from jax import Array

from optest.backends._adapter import Table, unsupported_if
from optest.backends.jax_backend._support import concrete


def _masked_select(x: Array, mask: Array) -> Array:
    shape = jnp.broadcast_shapes(x.shape, mask.shape)
    return jnp.broadcast_to(x, shape)[jnp.broadcast_to(concrete(mask), shape)]


def _masked_scatter(x: Array, mask: Array, source: Array) -> Array:
    unsupported_if(source.size == 0, "jnp.place takes no empty source")
    return jnp.place(x, jnp.broadcast_to(mask, x.shape), source, inplace=False)


KERNELS: Table = {
    "masked_fill": lambda x, mask, *, value: jnp.where(mask, np.asarray(value).astype(x.dtype), x),
    "masked_select": _masked_select,
    "masked_scatter": _masked_scatter,
    "nonzero": lambda x: list(jnp.nonzero(concrete(x))),
}

OPTIONS = {"masked_scatter": {"rejects": None}}  # jnp.place repeats a source that is too short.
