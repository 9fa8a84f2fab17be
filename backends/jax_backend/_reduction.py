import jax
import jax.numpy as jnp

from optest.backends._adapter import Kernel, Table
from optest.backends.jax_backend._support import total_dtype


def _reduction(function: Kernel) -> Kernel:
    return lambda x, *, axis, keepdims: function(x, axis=axis, keepdims=keepdims)


KERNELS: Table = {
    "mean": _reduction(jnp.mean),
    "max": _reduction(jnp.max),
    "min": _reduction(jnp.min),
    "argmax": _reduction(jnp.argmax),
    "argmin": _reduction(jnp.argmin),
    "sum": lambda x, *, axis, keepdims: jnp.sum(x, axis, total_dtype(x), keepdims=keepdims),
    "prod": lambda x, *, axis, keepdims: jnp.prod(x, axis, total_dtype(x), keepdims=keepdims),
    "logsumexp": _reduction(jax.nn.logsumexp),
    "var": lambda x, *, axis, keepdims, correction: jnp.var(
        x, axis, keepdims=keepdims, correction=correction
    ),
    "std": lambda x, *, axis, keepdims, correction: jnp.std(
        x, axis, keepdims=keepdims, correction=correction
    ),
}
