import jax.numpy as jnp
from jax import Array, lax

from optest.backends._adapter import Table, binary, unary


def _solve_triangular(x: Array, y: Array, *, upper: bool, left: bool, unitriangular: bool) -> Array:
    batch = jnp.broadcast_shapes(x.shape[:-2], y.shape[:-2])  # lax does not broadcast.
    x, y = (jnp.broadcast_to(each, batch + each.shape[-2:]) for each in (x, y))
    return lax.linalg.triangular_solve(x, y, left_side=left, lower=not upper, unit_diagonal=unitriangular)


KERNELS: Table = {
    "solve": binary(jnp.linalg.solve),
    "solve_triangular": _solve_triangular,
    "inv": unary(jnp.linalg.inv),
    "det": unary(jnp.linalg.det),
}
