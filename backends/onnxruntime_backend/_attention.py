from typing import Any

import numpy as np

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node


def _attention(q: Array, k: Array, v: Array, mask: Any, *, causal: bool, scale: float | None) -> Output:
    return node("Attention", q, k, v, mask, is_causal=causal, scale=None if scale is None else float(scale))


def _rope(x: Array, cos: Array, sin: Array, *, interleaved: bool) -> Output:
    positions = ints(np.indices(x.shape[:1] + x.shape[2:3])[-1])
    return node("RotaryEmbedding", x, cos, sin, positions, interleaved=interleaved)


KERNELS: Table = {
    "attention": _attention,
    "rope": _rope,
}
