import jax.numpy as jnp

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "tan": unary(jnp.tan),
    "asin": unary(jnp.asin),
    "acos": unary(jnp.acos),
    "atan": unary(jnp.atan),
    "sinh": unary(jnp.sinh),
    "cosh": unary(jnp.cosh),
    "asinh": unary(jnp.asinh),
    "acosh": unary(jnp.acosh),
    "atanh": unary(jnp.atanh),
    "atan2": binary(jnp.atan2),
    "hypot": binary(jnp.hypot),
}
