import jax.numpy as jnp

from optest.backends._adapter import Table
from optest.backends.jax_backend._support import concrete

KERNELS: Table = {
    "stack": lambda xs, *, axis: jnp.stack(xs, axis),
    "tile": lambda x, *, repetitions: jnp.tile(x, repetitions),
    "repeat_interleave": lambda x, repeats, *, axis: jnp.repeat(x, concrete(repeats), axis),
    "roll": lambda x, *, shift, axis: jnp.roll(x, shift, axis),
}

UNORDERED = ["repeat_interleave"]
