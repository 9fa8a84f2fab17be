"""A case before its data is drawn, and the id that spells it out."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from optest._base.layouts import CONTIGUOUS
from optest._base.result import Property
from optest._cases.outlines import Shape
from optest._spec.consistency import slug, tensors_of
from optest._spec.expressions import Expression
from optest._spec.model import LEADING, CaseSpec, ErrorSpec, Spec

ABSENT = "absent"
COTANGENT = "dout"
PLAIN_VALUES, PLAIN_INDICES = "normal", "random"
PLANTED_IN = "values.in"
_OWN_KEYS = ("case_name", "lead", "rank", "elements", "values", "indices")


@dataclass(frozen=True, eq=False)
class Recipe:
    """Everything about a case but its dtype and seed."""

    spec: Spec
    entry: CaseSpec
    extents: dict[str, Any]  # A tuple under "...".
    attrs: dict[str, Any]
    shapes: dict[str, list[Shape]]  # One for each array of each input that the entry describes.
    varied: tuple[str, ...] = ()  # The attrs that the id must state.
    values: str = PLAIN_VALUES
    indices: str | None = None
    layouts: dict[str, str] = field(default_factory=dict)  # By input; ABSENT counts as one.
    input_dtypes: dict[str, str] = field(default_factory=dict)  # Those chosen from a list.
    planted_in: str = ""  # The input that gets the NaN or infinity, if not the first that may.
    resized: dict[int, int] = field(default_factory=dict)  # What stands for numbers in the entry's shapes.
    is_drawn: bool = True  # Some input's data is of its value class.
    is_beyond_spec: bool = False  # It has a number, in a shape or an attr, that the spec does not offer.
    options: tuple[tuple[str, str], ...] = ()  # The attrs that are not at their first level, as written.

    def id(self, dtype: str) -> str:
        return "/".join(filter(None, [self.spec.op, slug(self.entry.name), dtype, self.label]))

    @property
    def is_error(self) -> bool:
        return isinstance(self.entry, ErrorSpec)

    @cached_property
    def label(self) -> str:
        parts = {extent_key(name): value for name, value in self.extents.items()}
        parts |= {extent_key(number): length for number, length in sorted(self.resized.items())}
        parts |= {"values": self.values} if self.values != PLAIN_VALUES else {}
        parts |= {PLANTED_IN: self.planted_in} if self.planted_in else {}
        parts |= {"indices": self.indices} if self.indices not in (None, PLAIN_INDICES) else {}
        parts |= {f"{name}.layout": layout for name, layout in self.layouts.items() if layout != CONTIGUOUS}
        parts |= {f"{name}.dtype": dtype for name, dtype in self.input_dtypes.items()}
        parts |= {attr_key(name): self.attrs[name] for name in self.varied}
        return ",".join(f"{key}={spell(value)}" for key, value in parts.items())

    @cached_property
    def elements(self) -> int:
        return max((math.prod(shape) for shapes in self.shapes.values() for shape in shapes), default=0)

    @cached_property
    def all_extents(self) -> dict[str, Any]:
        """Its own extents, and those that other entries would have called its shapes by."""
        return infer_extents(self.spec, self.shapes) | self.extents

    @cached_property
    def properties(self) -> dict[str, Property]:
        first = next((shapes[0] for shapes in self.shapes.values() if shapes), ())
        found: dict[str, Any] = {"case_name": str(self.entry.name), "rank": len(first)}
        found["elements"] = self.elements
        for name, value in self.all_extents.items():
            found[extent_key(name)] = math.prod(value) if name == LEADING else value
        found["values"] = self.values
        found |= {PLANTED_IN: self.planted_in} if self.planted_in else {}
        found |= {"indices": self.indices} if self.indices else {}
        for name, declared in self.spec.inputs.items():
            is_absent = declared.optional and name not in self.shapes
            found[f"{name}.layout"] = ABSENT if is_absent else self.layouts.get(name, CONTIGUOUS)
        if self.spec.grad_inputs:
            found[f"{COTANGENT}.layout"] = self.layouts.get(COTANGENT, CONTIGUOUS)
        found |= {f"{name}.dtype": dtype for name, dtype in self.input_dtypes.items()}
        return found | {attr_key(name): _flat(value) for name, value in self.attrs.items()}


def extent_key(name: str | int) -> str:
    if name == LEADING:
        return "lead"
    return f"extent.{name}" if isinstance(name, int) or name in _OWN_KEYS else name


def attr_key(name: str) -> str:
    return f"attr.{name}" if name in _OWN_KEYS else name


def spell(value: Any) -> str:
    """A value as it stands in an id. A tuple is 2x3; one of a single item is 2x."""
    if isinstance(value, tuple | list):
        if len(value) == 1:
            return f"{spell(value[0])}x"
        return "x".join(map(spell, value)) if value else "empty"
    if isinstance(value, str) and slug(value) != value:
        return "".join(c if slug(c) == c else f"%{ord(c):02X}" for c in value)
    return str(value).lower() if isinstance(value, bool) else slug(str(value))


def infer_extents(spec: Spec, shapes: dict[str, list[Shape]]) -> dict[str, Any]:
    """Names for the extents of given shapes, from the entries whose patterns have the same rank."""
    extents: dict[str, Any] = {}
    for entry in spec.free_cases:
        for name, actual in shapes.items():
            for tensor, shape in zip(tensors_of(entry.inputs.get(name)), actual, strict=False):
                for pattern, extent in _aligned(tensor.shape or [], shape):
                    is_name = isinstance(pattern, Expression) and pattern.names == (pattern.text,)
                    if pattern == LEADING or (is_name and pattern.text not in spec.attrs):
                        extents.setdefault(str(pattern), extent)
    return extents


def _aligned(patterns: list[Any], shape: Shape) -> list[tuple[Any, Any]]:
    extents: list[Any] = list(shape)
    if LEADING in patterns and len(shape) >= len(patterns) - 1:
        start = patterns.index(LEADING)
        stop = start + len(shape) - len(patterns) + 1
        extents[start:stop] = [shape[start:stop]]
    return list(zip(patterns, extents, strict=True)) if len(patterns) == len(extents) else []


def _flat(value: Any) -> Property:
    if value is None or isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return spell(value)
