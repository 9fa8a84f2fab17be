import jax.numpy as jnp

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "equal": binary(jnp.equal),
    "less": binary(jnp.less),
}
