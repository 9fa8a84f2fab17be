from typing import Any

from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node, several
from optest.backends.onnxruntime_backend._support import affine, stash_type


def _row_norm(operator: str, x: Array, *parameters: Any, eps: float) -> Output:
    unsupported_if(x.shape[-1:] == (0,), f"{operator} takes rows of at least one element")
    return node(operator, x, *parameters, epsilon=float(eps), stash_type=stash_type(x))


def _fused_add_rms_norm(x: Array, residual: Array, weight: Array, *, eps: float) -> tuple[Output, Output]:
    operator = "SkipSimplifiedLayerNormalization"
    unsupported_if(
        x.ndim not in (2, 3) or not x.shape[-1], f"{operator} takes rank 2 or 3, and no empty rows"
    )
    out, _, _, stream = several(4, operator, x, residual, weight, epsilon=float(eps), domain="com.microsoft")
    return out, stream


KERNELS: Table = {
    "layer_norm": lambda x, weight, bias, *, eps: _row_norm(
        "LayerNormalization", x, *affine(x, -1, weight, bias), eps=eps
    ),
    "rms_norm": lambda x, weight, *, eps: _row_norm(
        "RMSNormalization", x, affine(x, -1, weight, None)[0], eps=eps
    ),
    "fused_add_rms_norm": _fused_add_rms_norm,
}
