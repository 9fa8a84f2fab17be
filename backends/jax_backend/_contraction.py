import jax.numpy as jnp

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "matmul": binary(jnp.matmul),
}
