import jax.numpy as jnp

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "real": unary(jnp.real),
    "imag": unary(jnp.imag),
    "conj": unary(jnp.conj),
    "angle": unary(jnp.angle),
}
