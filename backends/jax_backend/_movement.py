import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from optest.backends._adapter import Table, unsupported_if
from optest.backends.jax_backend._support import from_front

_PADDINGS = {"replicate": "edge", "circular": "wrap"}


def _pad(x: Array, *, widths: tuple[int, ...], mode: str, value: float) -> Array:
    pairs = np.reshape(widths, (-1, 2)).tolist()
    if mode == "constant":
        return lax.pad(x, np.asarray(value).astype(x.dtype), [(*each, 0) for each in pairs])
    unsupported_if(min(widths, default=0) < 0, f"JAX's {mode} padding does not crop")
    return jnp.pad(x, pairs, _PADDINGS.get(mode, mode))


KERNELS: Table = {
    "reshape": lambda x, *, shape: jnp.reshape(x, shape),
    "transpose": lambda x, *, perm: jnp.transpose(x, perm),
    "broadcast_to": lambda x, *, shape: jnp.broadcast_to(x, shape),
    "flip": lambda x, *, axis: jnp.flip(x, axis),
    "slice": lambda x, *, axis, start, stop, step: x[
        (*[slice(None)] * from_front(x, axis), slice(start, stop, step))
    ],
    "pad": _pad,
    "tril": lambda x, *, diagonal: jnp.tril(x, diagonal),
    "concat": lambda xs, *, axis: jnp.concat(xs, axis=axis),
    "split": lambda x, *, sections, axis: list(lax.split(x, sections, from_front(x, axis))),
    "triu": lambda x, *, diagonal: jnp.triu(x, diagonal),
}
