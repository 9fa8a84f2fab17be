from typing import Any

from jax import Array, nn

from optest.backends._adapter import Table, unsupported_if


def _attention(q: Array, k: Array, v: Array, mask: Any, *, causal: bool, scale: float | None) -> Array:
    unsupported_if(k.shape[-1] != v.shape[-1], "JAX takes keys and values of one width")
    masks = {} if mask is None else {"mask" if mask.dtype == bool else "bias": mask}
    q, k, v = (x.swapaxes(1, 2) for x in (q, k, v))  # JAX's order is [batch, length, heads, width].
    return nn.dot_product_attention(q, k, v, **masks, is_causal=causal, scale=scale).swapaxes(1, 2)


KERNELS: Table = {
    "attention": _attention,
}
