import jax.numpy as jnp
from jax import Array, lax

from optest.backends._adapter import Table


def _sort(x: Array, *, axis: int, descending: bool) -> tuple[Array, Array]:
    # In descending order, argsort would put ties otherwise than the sort that the gradient follows.
    order = jnp.argsort(x, axis)
    return jnp.sort(x, axis, descending=descending), jnp.flip(order, axis) if descending else order


def _topk(x: Array, *, k: int, axis: int) -> tuple[Array, Array]:
    values, indices = lax.top_k(x, k, axis=axis)
    return values, indices.astype(jnp.int64)


KERNELS: Table = {
    "sort": _sort,
    "topk": _topk,
}
