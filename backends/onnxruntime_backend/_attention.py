from typing import Any

import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, ints, node


def _attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Any,
    *,
    causal: bool,
    scale: float | None,
    align: str,
    window: tuple[int, ...] | None,
    softcap: float | None,
) -> Output:
    unsupported_if(align not in ("top_left", "bottom_right"), f"ONNX has no alignment {align}")
    # Given the number of keys in each sample, it aligns the last query with the last of them.
    cached = (None, None, ints([k.shape[2]] * len(k))) if align == "bottom_right" else ()
    unsupported_if(window is not None and len(window) != 2, "ONNX's window has two sides")
    sides = {} if window is None else {"left_window_size": window[0], "right_window_size": window[1]}
    return node("Attention", q, k, v, mask, *cached, is_causal=causal, scale=scale, softcap=softcap, **sides)


def _rope(x: Array, cos: Array, sin: Array, positions: Any = None, *, interleaved: bool) -> Output:
    if positions is None:
        positions = ints(np.indices(x.shape[:1] + x.shape[2:3])[-1])
    else:
        unsupported_if(
            x.ndim == 4 and len(cos) < x.shape[2], "ONNX Runtime needs a row of cos for each token"
        )
    return node("RotaryEmbedding", x, cos, sin, positions, interleaved=interleaved)


KERNELS: Table = {
    "attention": _attention,
    "rope": _rope,
}
