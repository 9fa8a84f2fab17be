import jax.numpy as jnp
from jax import lax

from optest.backends._adapter import Table
from optest.backends.jax_backend._support import from_front, total_dtype

KERNELS: Table = {
    "cumsum": lambda x, *, axis: jnp.cumsum(x, axis, total_dtype(x)),
    "cumprod": lambda x, *, axis: jnp.cumprod(x, axis, total_dtype(x)),
    "logcumsumexp": lambda x, *, axis: lax.cumlogsumexp(x, from_front(x, axis)),
}
