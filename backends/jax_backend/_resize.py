import jax
from jax import Array

from optest.backends._adapter import Pair, Table, pair, unsupported_if


def _interpolate(x: Array, *, size: Pair, mode: str) -> Array:
    unsupported_if(mode == "nearest", "JAX's nearest neighbour is measured from pixel centres")
    return jax.image.resize(x, x.shape[:2] + pair(size), mode, antialias=False)


KERNELS: Table = {
    "interpolate": _interpolate,
}
