import jax.numpy as jnp

from optest.backends._adapter import Table, binary

KERNELS: Table = {
    "add": binary(jnp.add),
    "subtract": binary(jnp.subtract),
    "multiply": binary(jnp.multiply),
    "divide": binary(jnp.divide),
    "floor_divide": binary(jnp.floor_divide),
    "remainder": binary(jnp.remainder),
    "fmod": binary(jnp.fmod),
    "pow": binary(jnp.pow),
    "maximum": binary(jnp.maximum),
    "minimum": binary(jnp.minimum),
    "logaddexp": binary(jnp.logaddexp),
    "where": lambda condition, x, y: jnp.where(condition, x, y),
    "clip": lambda x, *, min, max: jnp.clip(x, min, max),
    "copysign": binary(jnp.copysign),
}
