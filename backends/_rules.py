"""The registry of argument rules, and the validators that rules share.

An op's rule stands above its array kernel, and every built-in backend runs it before its own kernel. It has
the op's signature. It raises ValueError, or TypeError for a dtype, and may return a plan: attrs in their
normal form and whatever else follows from the shapes, which kernels take by keyword. It reads tensors only
through methods that NumPy and CuPy share, and calls no kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from optest.backends._precision import SMALL, is_complex, is_floating, is_inexact
from optest.backends._types import Array

Plan: TypeAlias = dict[str, Any]
Rule = TypeVar("Rule", bound=Callable[..., Plan | None])

RULES: dict[str, Callable[..., Plan | None]] = {}


def rule(*ops: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(ops, function))
        return function

    return register


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)


def same_dtype(**tensors: Array) -> None:
    """The tensors that are present have one dtype."""
    dtypes = {name: tensor.dtype for name, tensor in tensors.items() if tensor is not None}
    if len(set(dtypes.values())) > 1:
        raise TypeError("dtypes differ: " + ", ".join(f"{name} is {dtype}" for name, dtype in dtypes.items()))


def floating(**tensors: Array) -> None:
    """The tensors that are present have one real floating dtype."""
    _one_dtype(is_floating, "be floating", tensors)


def inexact(**tensors: Array) -> None:
    """The tensors that are present have one dtype, floating or complex."""
    _one_dtype(is_inexact, "be floating or complex", tensors)


def numeric(**tensors: Array) -> None:
    """The tensors have one dtype, floating, complex or integer."""
    _one_dtype(lambda x: x.dtype != bool and x.dtype not in SMALL, "hold numbers to compute with", tensors)


def computable(**tensors: Array) -> None:
    """The tensors have one dtype, which is not a small one."""
    _one_dtype(lambda x: x.dtype not in SMALL, "have a dtype to compute in", tensors)


def ordered(**tensors: Array) -> None:
    """The tensors have one dtype, which is neither complex nor small."""
    _one_dtype(
        lambda x: not is_complex(x) and x.dtype not in SMALL, "have a real dtype to compute in", tensors
    )


def _one_dtype(suits: Callable[[Array], bool], demand: str, tensors: dict[str, Array]) -> None:
    for name, tensor in tensors.items():
        if tensor is not None and not suits(tensor):
            raise TypeError(f"{name} must {demand}, not {tensor.dtype}")
    same_dtype(**tensors)


def index_dtype(**tensors: Array) -> None:
    for name, tensor in tensors.items():
        if tensor.dtype not in (np.int32, np.int64):
            raise TypeError(f"{name} must be int32 or int64, not {tensor.dtype}")


def in_range(name: str, indices: Array, low: int, high: int) -> None:
    if indices.size:
        for index in (int(indices.min()), int(indices.max())):
            require(low <= index < high, f"{name} holds {index}, outside [{low}, {high})")


def has_rank(rank: int, **tensors: Array) -> None:
    for name, tensor in tensors.items():
        require(tensor.ndim == rank, f"{name} must have rank {rank}, not shape {tensor.shape}")


def has_shape(shape: Sequence[int], **tensors: Array) -> None:
    """The tensors that are present have this shape."""
    for name, tensor in tensors.items():
        if tensor is not None and tensor.shape != tuple(shape):
            raise ValueError(f"{name} must have shape {tuple(shape)}, not {tensor.shape}")


def one_of(name: str, value: Any, *choices: Any) -> None:
    require(value in choices, f"{name} must be one of {choices}, not {value!r}")


def normal_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"axis {axis} is outside a tensor of rank {rank}")
    return axis % rank


def normal_axes(axis: int | Sequence[int] | None, rank: int) -> tuple[int, ...]:
    """One axis, several, or None for all, as distinct axes from 0 up, in the order given."""
    if axis is None:
        return tuple(range(rank))
    axes = tuple(normal_axis(each, rank) for each in (axis if isinstance(axis, Sequence) else [axis]))
    require(len(set(axes)) == len(axes), f"an axis is repeated in {axis}")
    return axes


def broadcasts_to(shape: Sequence[int], **tensors: Array) -> None:
    for name, tensor in tensors.items():
        fits = np.broadcast_shapes(tensor.shape, shape) == tuple(shape)
        require(fits, f"{name}, of shape {tensor.shape}, does not broadcast to {tuple(shape)}")


def with_extent(shape: Sequence[int], axis: int, extent: int) -> tuple[int, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def ragged(**tensors: Any) -> None:
    for name, tensor in tensors.items():
        lengths = getattr(tensor, "lengths", None)
        if lengths is None:
            raise ValueError(f"{name} must be ragged: it has no lengths")
        rows = tensor.data.shape[:1]
        if min(lengths, default=0) < 0 or rows != (sum(lengths),):
            raise ValueError(f"the lengths {lengths} do not divide up {name}, of shape {tensor.data.shape}")
