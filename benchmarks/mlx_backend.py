"""MLX on the CPU, as a further library to try the budgets on. It needs `pip install mlx mlx-cpu`.

optest run --backend benchmarks/mlx_backend.py
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ml_dtypes
import mlx.core as mx
import numpy as np
from mlx import nn

import optest


class Mlx(optest.Backend):
    def environment(self) -> dict[str, Any]:
        return {"mlx": mx.__version__}

    def to_device(self, array: np.ndarray) -> mx.array:
        is_brain = array.dtype == ml_dtypes.bfloat16
        return mx.array(array.astype(np.float32)).astype(mx.bfloat16) if is_brain else mx.array(array)

    def to_host(self, tensor: mx.array) -> np.ndarray:
        is_brain = tensor.dtype == mx.bfloat16
        return (
            np.array(tensor.astype(mx.float32)).astype(ml_dtypes.bfloat16) if is_brain else np.array(tensor)
        )

    def vjp(
        self,
        forward: Callable[..., Any],
        inputs: Mapping[str, Any],
        cotangents: Sequence[Any],
        needs: Sequence[str],
    ) -> Any:
        def of_needed(*needed: mx.array) -> Any:
            return forward(*{**inputs, **dict(zip(needs, needed, strict=True))}.values())

        outputs, gradients = mx.vjp(of_needed, [inputs[name] for name in needs], list(cotangents))
        return tuple(outputs), dict(zip(needs, gradients, strict=True))


def attention(q: mx.array, k: mx.array, v: mx.array, mask: Any, *, scale: float | None) -> mx.array:
    return mx.fast.scaled_dot_product_attention(q, k, v, scale=scale or q.shape[-1] ** -0.5, mask=mask)


def cross_entropy(logits: mx.array, target: mx.array, weight: Any, *, reduction: str) -> mx.array:
    if weight is not None or not ((target >= 0) & (target < logits.shape[1])).all():
        raise optest.Unsupported("no class weights, and no ignored targets")
    return nn.losses.cross_entropy(logits, target, reduction=reduction)


def refusing_empty(kernel: Callable[..., Any]) -> Callable[..., Any]:
    def call(*inputs: Any, **attrs: Any) -> Any:
        if any(one is not None and not one.size for one in inputs):
            raise optest.Unsupported("only accuracy is of interest here")
        return kernel(*inputs, **attrs)

    call.__wrapped__ = kernel  # So that it is given the attrs that the kernel names.
    return call


_UNARY = (
    "exp",
    "expm1",
    "log",
    "log1p",
    "sin",
    "cos",
    "tanh",
    "erf",
    "sqrt",
    "rsqrt",
    "reciprocal",
    "sigmoid",
)
KERNELS: dict[str, Callable[..., Any]] = {
    **{name: lambda x, name=name: getattr(mx, name)(x) for name in _UNARY},
    **{
        name: lambda x, name=name: getattr(nn, name)(x)
        for name in ("silu", "softplus", "log_sigmoid", "hardswish")
    },
    "gelu": lambda x, *, approximate: nn.gelu(x) if approximate == "none" else nn.gelu_approx(x),
    "divide": lambda x, y: x / y,
    "multiply": lambda x, y: x * y,
    "logaddexp": lambda x, y: mx.logaddexp(x, y),
    "glu": lambda x, *, axis: nn.glu(x, axis),
    "softmax": lambda x, *, axis: mx.softmax(x, axis),
    "log_softmax": lambda x, *, axis: nn.log_softmax(x, axis),
    "logsumexp": lambda x, *, axis, keepdims: mx.logsumexp(x, axis, keepdims),
    "sum": lambda x, *, axis, keepdims: mx.sum(x, axis, keepdims),
    "mean": lambda x, *, axis, keepdims: mx.mean(x, axis, keepdims),
    "var": lambda x, *, axis, keepdims: mx.var(x, axis, keepdims),
    "cumsum": lambda x, *, axis: mx.cumsum(x, axis),
    "matmul": lambda x, y: x @ y,
    "layer_norm": lambda x, weight, bias, *, eps: mx.fast.layer_norm(x, weight, bias, eps),
    "rms_norm": lambda x, weight, *, eps: mx.fast.rms_norm(x, weight, eps),
    "attention": attention,
    "cross_entropy": cross_entropy,
}

backend = Mlx("mlx", dtypes=["float16", "bfloat16", "float32"], finite_only=True)
for op, kernel in KERNELS.items():
    backend.op(op)(refusing_empty(kernel))
