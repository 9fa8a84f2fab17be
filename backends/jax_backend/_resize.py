import jax
from jax import Array

from optest.backends._adapter import Pair, Table, pair, unsupported_if


def _interpolate(x: Array, *, size: Pair, mode: str, antialias: bool | None) -> Array:
    unsupported_if(mode == "nearest", "JAX's nearest neighbour is measured from pixel centres")
    unsupported_if(mode == "bicubic" and not antialias, "JAX's cubic kernel is always Pillow's")
    return jax.image.resize(x, x.shape[:2] + pair(size), mode, antialias=bool(antialias))


KERNELS: Table = {
    "interpolate": _interpolate,
}
