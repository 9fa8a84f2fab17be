import jax.numpy as jnp
from jax import Array

from optest.backends._adapter import Table


def _mirrored(x: Array) -> Array:
    """JAX averages the two triangles, and differentiates as if both were read."""
    return jnp.tril(x) + jnp.tril(x, -1).mT.conj()


KERNELS: Table = {
    "cholesky": lambda x, *, upper: jnp.linalg.cholesky(_mirrored(x), upper=upper),
    "qr": lambda x, *, mode: tuple(jnp.linalg.qr(x, mode)),
    "svd": lambda x, *, full_matrices: tuple(jnp.linalg.svd(x, full_matrices)),
    "eigh": lambda x: tuple(jnp.linalg.eigh(_mirrored(x))),
}
