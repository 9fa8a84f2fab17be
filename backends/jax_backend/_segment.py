import jax.numpy as jnp
from jax import Array, ops

from optest.backends._adapter import Table, unsupported_if
from optest.backends.jax_backend._support import concrete

_REDUCTIONS = {
    "sum": ops.segment_sum,
    "prod": ops.segment_prod,
    "max": ops.segment_max,
    "min": ops.segment_min,
}


def _segment_reduce(x: Array, lengths: Array, *, reduce: str) -> Array:
    unsupported_if(reduce not in _REDUCTIONS, f"JAX has no segment {reduce}")
    segments = jnp.repeat(jnp.arange(len(lengths)), lengths, total_repeat_length=len(x))
    return _REDUCTIONS[reduce](x, segments, len(lengths), indices_are_sorted=True)


KERNELS: Table = {
    "bincount": lambda x, weights, *, minlength: jnp.bincount(concrete(x), weights, minlength),
    "segment_reduce": _segment_reduce,
}

# The table turns the lengths into ids, so bad ones do not reach JAX.
OPTIONS = {"segment_reduce": {"rejects": None}}

UNORDERED = ["bincount", "segment_reduce"]
