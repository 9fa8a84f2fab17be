"""Between NumPy's arrays and PyTorch's tensors, and running one of its ops in float64."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
import torch

from optest._base.dtypes import FLOATS, as_dtype
from optest._libraries.trees import mapped

aten = torch.ops.aten


def tensor_of(array: Any) -> torch.Tensor:
    """It shares the array's memory where PyTorch can."""
    array = np.asarray(array)
    if not array.flags.writeable or min(array.strides, default=0) < 0:
        array = array.copy()
    return torch.from_numpy(array)


def torch_dtype(dtype: np.dtype) -> torch.dtype:
    return getattr(torch, dtype.name)


def name_of_dtype(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def is_inexact(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


@cache
def host_dtype(dtype: torch.dtype) -> np.dtype:
    """The widest of its kind, for a type whose rounding optest does not know."""
    return as_dtype(name_of_dtype(dtype if name_of_dtype(dtype) in FLOATS else wide_dtype(dtype)))


def wide_dtype(dtype: torch.dtype) -> torch.dtype:
    return torch.float64 if dtype.is_floating_point else torch.complex128 if dtype.is_complex else dtype


def with_tensors(tree: Any) -> Any:
    return mapped(lambda one: tensor_of(one) if isinstance(one, np.ndarray) else one, tree)


def with_arrays(tree: Any) -> Any:
    return mapped(lambda one: one.numpy(force=True) if isinstance(one, torch.Tensor) else one, tree)


@contextmanager
def defaulting_to_float64() -> Iterator[None]:
    """For ops that make floats of whole numbers."""
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(default)


def eagerly() -> AbstractContextManager[Any]:
    """A compiled function then shows its ops. Before 2.6, PyTorch sees to that under any dispatch mode."""
    is_needed = "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance")
    return torch.compiler.set_stance("force_eager") if is_needed else nullcontext()


def wide_op(op: Any) -> Any:
    """What stands for an op in float64, where results may be laid out otherwise."""
    return _STAND_INS.get(op, op)


def _attention(
    q: Any, k: Any, v: Any, dropout_p: float = 0, is_causal: bool = False, **options: Any
) -> tuple[Any, Any]:
    """PyTorch's fused one takes a row of NaN scores for one that is masked out."""
    k, v = (one.repeat_interleave(q.shape[1] // one.shape[1], 1) for one in (k, v))
    scale, mask = options.get("scale"), options.get("attn_mask")
    scores = q @ k.mT * (q.shape[-1] ** -0.5 if scale is None else scale) + (0 if mask is None else mask)
    if is_causal:
        scores = scores.masked_fill(torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1), -torch.inf)
    return aten._safe_softmax(scores, -1) @ v, scores.logsumexp(-1)


_STAND_INS = {
    aten.view.default: aten.reshape.default,
    aten._unsafe_view.default: aten.reshape.default,
    aten.lift_fresh.default: aten.clone.default,
    aten.empty.memory_format: lambda size, memory_format=None, **options: torch.zeros(size, **options),
    aten.empty_like.default: aten.zeros_like.default,
    aten.new_empty.default: aten.new_zeros.default,
    aten._scaled_dot_product_flash_attention_for_cpu.default: _attention,
}
