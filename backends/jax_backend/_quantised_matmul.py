import jax.numpy as jnp

from optest.backends._adapter import Table

KERNELS: Table = {
    "int8_matmul": lambda x, y: jnp.matmul(x, y, preferred_element_type=jnp.int32),
}

# It is the product for any dtypes.
OPTIONS = {"int8_matmul": {"rejects": None}}
