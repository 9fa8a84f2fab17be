"""The tensors inside operands, which may be absent, ragged or lists."""

from collections.abc import Callable
from typing import Any

import optest


def map_leaves(function: Callable[[Any], Any], operand: Any) -> Any:
    if isinstance(operand, optest.Ragged):
        return optest.Ragged(function(operand.data), operand.lengths)
    if isinstance(operand, list | tuple):
        return type(operand)(map_leaves(function, item) for item in operand)
    return None if operand is None else function(operand)


def leaves(operand: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, operand)
    return found


def with_leaves(operand: Any, tensors: Any) -> Any:
    """The same operand around other tensors, given in the order of `leaves`."""
    supply = iter(tensors)
    return map_leaves(lambda _: next(supply), operand)
