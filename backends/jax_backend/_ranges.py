import jax.numpy as jnp

from optest.backends._adapter import Table

KERNELS: Table = {
    "arange": lambda *, start, stop, step, dtype: jnp.arange(start, stop, step, dtype),
    "linspace": lambda *, start, stop, num, endpoint, dtype: jnp.linspace(
        start, stop, num, endpoint, dtype=dtype
    ),
}
