import jax.numpy as jnp

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "bitwise_and": binary(jnp.bitwise_and),
    "bitwise_or": binary(jnp.bitwise_or),
    "bitwise_xor": binary(jnp.bitwise_xor),
    "bitwise_not": unary(jnp.bitwise_not),
    "shift_left": binary(jnp.bitwise_left_shift),
    "shift_right": binary(jnp.bitwise_right_shift),
}
