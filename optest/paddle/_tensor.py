"""An array on its way through an op type, with what is known to be right about it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, float_of, is_float, widen

_serials = count()


class Known(Enum):
    """Arrays of the tensor's shape. All but the first are infinite where several answers are right."""

    EXACT = auto()
    BUDGET = auto()  # How far from that a kernel may be.
    SURE = auto()  # A part of the budget that costs few samples.
    LEEWAY = auto()  # How far a test's own value may be, if it was computed in the test's dtype.


class Tensor:
    def __init__(
        self,
        values: np.ndarray,
        known: Callable[[Known], np.ndarray],
        maker: "Node | None" = None,
        lengths: tuple[int, ...] | None = None,
    ) -> None:
        """`known` is costly, and is asked only when values differ. `lengths` makes it ragged."""
        self.values, self.known, self.maker, self.lengths = values, cache(known), maker, lengths
        self.shape, self.ndim, self.dtype = values.shape, values.ndim, values.dtype

    def reshape(self, *shape: int) -> "Tensor":
        return moved(lambda array: array.reshape(shape), self)

    def moveaxis(self, source: int, destination: int) -> "Tensor":
        return moved(lambda array: np.moveaxis(array, source, destination), self)

    def broadcast_to(self, shape: Sequence[int]) -> "Tensor":
        return moved(lambda array: np.broadcast_to(array, shape), self)

    def __getitem__(self, index: Any) -> "Tensor":
        return moved(lambda array: array[index], self)


def given(values: Any, lengths: tuple[int, ...] | None = None) -> Tensor:
    """An input. A test may have computed its outputs before it rounded, or truncated, this."""
    array = np.asarray(values)

    def known(kind: Known) -> np.ndarray:
        if kind is Known.EXACT:
            return widen(array)
        if kind is not Known.LEEWAY or not is_float(array.dtype):
            return np.zeros(array.shape)
        record = float_of(array.dtype)
        size = np.nan_to_num(np.abs(as_wide(array)), posinf=0) + record.smallest_normal
        return 2 * record.unit * size

    return Tensor(array, known, lengths=lengths)


class Node:
    """Something that made tensors from others."""

    def __init__(self, inputs: Iterable[Tensor]) -> None:
        self.inputs, self.serial = list(inputs), next(_serials)
        self.outputs: list[Tensor] = []

    def pull(self, cotangents: Mapping[Tensor, Tensor], wanted: set[Tensor]) -> list[tuple[Tensor, Tensor]]:
        """Each input that is wanted, with its gradient, from the cotangents of some of the outputs."""
        raise NotImplementedError


def moved(function: Callable[..., Any], *tensors: Tensor) -> Tensor:
    """Rearranged on the host, by a function that only moves or repeats elements."""
    return _Move(function, tensors).outputs[0]


class _Move(Node):
    def __init__(self, function: Callable[..., Any], tensors: Sequence[Tensor]) -> None:
        super().__init__(tensors)
        self.function = function
        values = np.array(function(*(one.values for one in tensors)), order="C")
        self.outputs = [Tensor(values, lambda kind: function(*(one.known(kind) for one in tensors)), self)]

    def pull(self, cotangents: Mapping[Tensor, Tensor], wanted: set[Tensor]) -> list[tuple[Tensor, Tensor]]:
        ends = np.cumsum([one.values.size for one in self.inputs])
        places = [
            np.arange(end - one.values.size, end).reshape(one.shape)
            for one, end in zip(self.inputs, ends, strict=True)
        ]
        sources, cotangent = self.function(*places), cotangents[self.outputs[0]]

        def gradient(own: np.ndarray) -> Tensor:
            def gathered(array: np.ndarray) -> np.ndarray:
                totals = np.zeros(ends[-1], as_wide(array).dtype)
                np.add.at(totals, sources, as_wide(array))
                return np.asarray(totals[own])

            return Tensor(gathered(cotangent.values), lambda kind: gathered(cotangent.known(kind)))

        return [(one, gradient(own)) for one, own in zip(self.inputs, places, strict=True) if one in wanted]


def path_between(inputs: Iterable[Tensor], outputs: Iterable[Tensor]) -> tuple[list[Node], set[Tensor]]:
    """The nodes through which the outputs depend on the inputs, in order, and the tensors on the way."""
    behind, waiting = set(), list(outputs)
    while waiting:
        if (tensor := waiting.pop()) not in behind:
            behind.add(tensor)
            waiting += tensor.maker.inputs if tensor.maker else []
    nodes, on_the_way = [], behind.intersection(inputs)
    for node in sorted({one.maker for one in behind if one.maker}, key=lambda node: node.serial):
        if on_the_way.intersection(node.inputs):
            nodes.append(node)
            on_the_way |= {one for one in node.outputs if one in behind and is_float(one.dtype)}
    return nodes, on_the_way


def gradients(inputs: Sequence[Tensor], cotangents: Mapping[Tensor, np.ndarray]) -> list[Tensor]:
    nodes, wanted = path_between(inputs, cotangents)
    found = {output: given(cotangent) for output, cotangent in cotangents.items()}
    for node in reversed(nodes):
        if own := {output: found[output] for output in node.outputs if output in found}:
            for tensor, gradient in node.pull(own, wanted):
                found[tensor] = _added(found[tensor], gradient) if tensor in found else gradient
    return [found.get(one) or given(np.zeros(one.shape)) for one in inputs]


def _added(first: Tensor, second: Tensor) -> Tensor:
    total = np.asarray(as_wide(first.values) + as_wide(second.values))
    return Tensor(total, lambda kind: first.known(kind) + second.known(kind))
