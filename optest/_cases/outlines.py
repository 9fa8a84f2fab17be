"""Inputs as conditions see them: shapes, with no data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from optest._base.operands import arrays_of
from optest._spec.model import Spec

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Outline:
    shape: Shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def data(self) -> "Outline":
        return self

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return True


def outline(shapes: list[Shape], is_list: bool) -> Any:
    return list(map(Outline, shapes)) if is_list else Outline(shapes[0])


def shapes_of(inputs: Mapping[str, Any]) -> dict[str, list[Shape]]:
    given = {name: operand for name, operand in inputs.items() if operand is not None}
    return {name: [a.shape for a in arrays_of({name: operand}).values()] for name, operand in given.items()}


def call_scope(spec: Spec, shapes: Mapping[str, list[Shape]], attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The inputs and attrs of a call, under their aliases too."""
    outlines = {name: outline(own, spec.inputs[name].is_list) for name, own in shapes.items()}
    aliases = {word: attrs.get(name) for name, words in spec.attr_aliases.items() for word in words}
    return {word: outlines.get(name) for word, name in spec.input_names.items()} | aliases | dict(attrs)
