"""What several families share."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, core

from optest.backends._adapter import unsupported_if


def total_dtype(x: Array) -> Any:
    """The dtype to ask for, as JAX keeps an integer type where the catalogue has int64."""
    return None if jnp.issubdtype(x.dtype, jnp.inexact) else jnp.int64


def from_front(x: Array, axis: int) -> int:
    """lax counts axes from the front only."""
    return np.lib.array_utils.normalize_axis_index(axis, x.ndim)


def places_of(x: Array, index: Array, axis: int) -> tuple[Any, ...]:
    """What `index` stands for along `axis`, as an index to all axes."""
    places: list[Any] = list(np.indices(index.shape, sparse=True))
    places[from_front(x, axis)] = index
    return tuple(places)


def concrete(x: Array) -> Array:
    """For an array whose values decide the shape of a result."""
    unsupported_if(isinstance(x, core.Tracer), "under jit, no shape may depend on data")
    return x
