from typing import Any

from jax import Array, nn

from optest.backends._adapter import Table, unsupported_if


def _attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Any,
    *,
    causal: bool,
    scale: float | None,
    window: tuple[int, ...] | None,
) -> Array:
    unsupported_if(k.shape[-1] != v.shape[-1], "JAX takes keys and values of one width")
    masks = {} if mask is None else {"mask" if mask.dtype == bool else "bias": mask}
    # It has no open side, but one may be as long as the sequences.
    sides: Any = window and tuple(max(q.shape[2], k.shape[2]) if side == -1 else side for side in window)
    q, k, v = (x.swapaxes(1, 2) for x in (q, k, v))  # JAX's order is [batch, length, heads, width].
    return nn.dot_product_attention(
        q, k, v, **masks, is_causal=causal, scale=scale, local_window_size=sides
    ).swapaxes(1, 2)


KERNELS: Table = {
    "attention": _attention,
}
