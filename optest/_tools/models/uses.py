"""What the rules that turn PyTorch's ops into calls of the built-in specs have in common.

A rule gets the op's arguments by their names in its schema, and `result`. It returns the spec's op with its
inputs and attrs, or None for a use that the spec does not cover.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

Use = tuple[str, dict[str, Any]] | None
Rule = Callable[[Any], Use]


def plain(op: str, call: Any, **renamed: str) -> Use:
    """With `self` for x, and other arguments under the spec's names."""
    return op, {"x": call.self} | {ours: getattr(call, theirs) for ours, theirs in renamed.items()}


def same_names(rule: Callable[..., Use], names: str, **renamed: str) -> dict[str, Rule]:
    """For ops that PyTorch and the catalogue call alike."""
    return {name: partial(rule, name, **renamed) for name in names.split()}


def with_rank(tensor: torch.Tensor, rank: int) -> torch.Tensor:
    return tensor[(None,) * (rank - tensor.ndim)] if tensor.ndim < rank else tensor
