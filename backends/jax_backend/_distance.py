import jax.numpy as jnp

from optest.backends._adapter import Table

KERNELS: Table = {
    "vector_norm": lambda x, *, axis, keepdims, ord: jnp.linalg.vector_norm(
        x, axis=axis, keepdims=keepdims, ord=ord
    ),
}
