import jax.numpy as jnp

from optest.backends._adapter import Table, binary, unary

KERNELS: Table = {
    "equal": binary(jnp.equal),
    "less": binary(jnp.less),
    "not_equal": binary(jnp.not_equal),
    "less_equal": binary(jnp.less_equal),
    "greater": binary(jnp.greater),
    "greater_equal": binary(jnp.greater_equal),
    "logical_and": binary(jnp.logical_and),
    "logical_or": binary(jnp.logical_or),
    "logical_xor": binary(jnp.logical_xor),
    "logical_not": unary(jnp.logical_not),
    "isnan": unary(jnp.isnan),
    "isinf": unary(jnp.isinf),
    "isfinite": unary(jnp.isfinite),
}
