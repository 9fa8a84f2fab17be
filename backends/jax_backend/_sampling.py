import jax
import jax.numpy as jnp
from jax import Array, random

from optest.backends._adapter import Table


def _multinomial(x: Array, *, num_samples: int, replacement: bool, seed: int) -> Array:
    def draw(key: Array, weights: Array) -> Array:
        return random.choice(key, len(weights), (num_samples,), replacement, weights / weights.sum())

    key = random.key(seed)
    drawn = draw(key, x) if x.ndim == 1 else jax.vmap(draw)(random.split(key, len(x)), x)
    return drawn.astype(jnp.int64)


KERNELS: Table = {
    "randint": lambda *, low, high, shape, dtype, seed: random.randint(
        random.key(seed), shape, low, high, dtype
    ),
    "randperm": lambda *, n, dtype, seed: random.permutation(random.key(seed), n).astype(dtype),
    "bernoulli": lambda x, *, seed: random.bernoulli(random.key(seed), x).astype(x.dtype),
    "multinomial": _multinomial,
}

# JAX looks at no values, and takes any bounds.
OPTIONS = {"randint": {"rejects": None}, "randperm": {"rejects": None}, "multinomial": {"rejects": None}}
