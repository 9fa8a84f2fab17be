import jax.numpy as jnp
from jax import lax

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "abs": unary(jnp.abs),
    "negative": unary(jnp.negative),
    "sign": unary(jnp.sign),
    "floor": unary(jnp.floor),
    "ceil": unary(jnp.ceil),
    "round": unary(jnp.round),
    "reciprocal": unary(jnp.reciprocal),
    "sqrt": unary(jnp.sqrt),
    "exp": unary(jnp.exp),
    "expm1": unary(jnp.expm1),
    "log": unary(jnp.log),
    "log1p": unary(jnp.log1p),
    "sin": unary(jnp.sin),
    "cos": unary(jnp.cos),
    "tanh": unary(jnp.tanh),
    "rsqrt": unary(lax.rsqrt),
    "erf": unary(lax.erf),
    "cast": lambda x, *, dtype: x.astype(dtype),
    "square": unary(jnp.square),
    "trunc": unary(jnp.trunc),
    "log2": unary(jnp.log2),
    "log10": unary(jnp.log10),
    "exp2": unary(jnp.exp2),
    "nan_to_num": lambda x, *, nan, posinf, neginf: jnp.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf),
}
