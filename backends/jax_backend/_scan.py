import jax.numpy as jnp
from jax import Array, lax

from optest.backends._adapter import Table
from optest.backends.jax_backend._support import from_front, total_dtype


def _cummax(x: Array, *, axis: int) -> tuple[Array, Array]:
    """JAX gives only the values. Each came from the last element so far that equals its own maximum."""
    axis = from_front(x, axis)
    values, places = lax.cummax(x, axis), lax.broadcasted_iota(jnp.int64, x.shape, axis)
    return values, lax.cummax(jnp.where((x == values) | jnp.isnan(x), places, 0), axis)


KERNELS: Table = {
    "cumsum": lambda x, *, axis: jnp.cumsum(x, axis, total_dtype(x)),
    "cumprod": lambda x, *, axis: jnp.cumprod(x, axis, total_dtype(x)),
    "logcumsumexp": lambda x, *, axis: lax.cumlogsumexp(x, from_front(x, axis)),
    "cummax": _cummax,
}
