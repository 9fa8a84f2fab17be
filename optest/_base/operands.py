"""What crosses the boundary to a kernel or a reference, besides plain arrays."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide


@dataclass(eq=False)
class Ragged:
    """Sequences stacked along the first axis of `data`; `lengths` is a tuple of host integers."""

    data: Any
    lengths: tuple[int, ...]

    def __init__(self, data: Any, lengths: Iterable[int]) -> None:
        self.data = data
        self.lengths = tuple(map(int, lengths))


@dataclass(eq=False)
class RowSparse:
    """A gradient of `shape` that is zero but for `values` at `rows`. Repeated rows add up."""

    rows: Any
    values: Any
    shape: tuple[int, ...]


@dataclass(eq=False)
class Saved:
    """A forward kernel's outputs, with state that its gradient kernel receives as `saved`."""

    outputs: Any
    state: Any


class AnyOf:
    """A reference's output where conventions differ: each element may match any of the answers.

    If `whole`, all must match the same one.
    """

    def __init__(self, first: Any, *others: Any, whole: bool = False) -> None:
        self.answers, self.whole = (first, *others), whole


_NOT_PLAIN = (type(None), Ragged, list)


def map_arrays(function: Callable[[Any], Any], operand: Any) -> Any:
    """Apply `function` to each array of an operand: None, an array, a Ragged or a list of arrays."""
    if not isinstance(operand, _NOT_PLAIN):
        return function(operand)
    if isinstance(operand, Ragged):
        return Ragged(function(operand.data), operand.lengths)
    return operand and [map_arrays(function, item) for item in operand]


def map_operands(function: Callable[[Any], Any], operands: Mapping[str, Any]) -> dict[str, Any]:
    return {name: map_arrays(function, operand) for name, operand in operands.items()}


def arrays_of(operands: Mapping[str, Any]) -> dict[str, Any]:
    """Every array among named operands, by label: `x`, or `xs[1]` for an item of a list."""
    arrays = {}
    for name, operand in operands.items():
        if not isinstance(operand, _NOT_PLAIN):
            arrays[name] = operand
        elif isinstance(operand, Ragged):
            arrays[name] = operand.data
        elif operand:
            arrays |= arrays_of({f"{name}[{position}]": item for position, item in enumerate(operand)})
    return arrays


def with_arrays(operands: Mapping[str, Any], arrays: Iterable[Any]) -> dict[str, Any]:
    """The same operands around other arrays, given in the order of `arrays_of`."""
    supply = iter(arrays)
    return map_operands(lambda _: next(supply), operands)


def same_bits(first: np.ndarray, second: np.ndarray) -> bool:
    is_alike = first.shape == second.shape and first.dtype == second.dtype
    return first is second or (is_alike and first.tobytes() == second.tobytes())


def same_operands(some: Mapping[str, Any], others: Mapping[str, Any]) -> bool:
    """Whether each of `some` is among the others, bit for bit."""
    return all(_is_same(operand, others.get(name)) for name, operand in some.items())


def _is_same(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return same_bits(first, second)
    if isinstance(first, list):
        return len(first) == len(second) and all(map(_is_same, first, second))
    return (
        same_operands(vars(first), vars(second)) if isinstance(first, Ragged | RowSparse) else first == second
    )


def densified(gradient: RowSparse) -> np.ndarray:
    """In float64 or complex128, from host arrays."""
    values = as_wide(gradient.values)
    dense = np.zeros(gradient.shape, values.dtype)
    np.add.at(dense, gradient.rows.astype(int), values)
    return dense


def packed(values: Iterable[Any]) -> Any:
    """As kernels take and return them: one value bare, several in a tuple."""
    values = tuple(values)
    return values[0] if len(values) == 1 else values


def operand_name(label: str) -> str:
    return label.partition("[")[0]
