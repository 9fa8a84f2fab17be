import jax.numpy as jnp

from optest.backends._adapter import Table

KERNELS: Table = {
    "embedding": lambda x, weight: jnp.take(weight, x, 0),
}

UNORDERED = ["embedding"]
