import jax.numpy as jnp

from optest.backends._adapter import Table

KERNELS: Table = {
    "any": lambda x, *, axis, keepdims: jnp.any(x, axis, keepdims=keepdims),
    "all": lambda x, *, axis, keepdims: jnp.all(x, axis, keepdims=keepdims),
    "count_nonzero": lambda x, *, axis, keepdims: jnp.count_nonzero(x, axis, keepdims),
}
