import jax.numpy as jnp
from jax import Array, lax

import optest
from optest.backends._adapter import Table


def _grouped_matmul(x: optest.Ragged, weight: Array) -> optest.Ragged:
    return optest.Ragged(lax.ragged_dot(x.data, weight, jnp.array(x.lengths, jnp.int32)), x.lengths)


KERNELS: Table = {
    "grouped_matmul": _grouped_matmul,
}
