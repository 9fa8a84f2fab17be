"""The choices that one entry of a spec leaves open, and whether a set of them is a valid case."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import DTYPES, FLOATS, optional_among
from optest._base.errors import SpecFault
from optest._base.layouts import CONTIGUOUS, LAYOUTS, OWN, RANKS, applies
from optest._cases.outlines import Shape, outline
from optest._cases.recipe import ABSENT, COTANGENT, PLAIN_INDICES, PLAIN_VALUES, Recipe
from optest._cases.values import INDEX_CLASSES, PLANTED, value_classes
from optest._spec.attrs import coerce_attr, same_attr
from optest._spec.consistency import extent_names, tensors_of
from optest._spec.expressions import Expression, evaluate, names_in
from optest._spec.limits import MAX_ELEMENTS
from optest._spec.model import LEADING, CaseSpec, Count, ErrorSpec, Spec, Tensor

Factor = tuple[str, str]  # A kind of choice, and the input or attr that it is for.
Choice = tuple[Factor, Any]
Row = dict[Factor, Any]  # The choices that are not the first of their factor's levels.
Extents = dict[Any, Any]  # Lengths by name, a tuple of them for `...`, and by number for a resized literal.

VALUES: Factor = ("values", "")
INDICES: Factor = ("indices", "")
HOST: Factor = ("host", "")  # Of a planted NaN or infinity.


class Level:
    """One value of an attr, wrapped so that 1, 1.0 and True stay apart and expressions match by text."""

    def __init__(self, value: Any) -> None:
        self.value, self.text, self.names = value, repr(value), names_in(value)

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Level) and self.text == other.text

    def __repr__(self) -> str:
        return self.text


class Invalid(Exception):
    """These choices make no valid case."""


class Space:
    def __init__(self, spec: Spec, entry: CaseSpec, kind: str) -> None:
        """`kind` is the `data_kind` of the case's dtype."""
        self.spec, self.entry = spec, entry
        self.is_error = isinstance(entry, ErrorSpec)
        self.extents = extent_names(spec, entry)
        self._bounds = spec.extents | entry.extents
        self.caps: dict[str, int] = {}  # For extents that the spec leaves unbounded but should not.
        self.tensors = {
            name: tensors_of(entry.inputs[name]) for name in spec.inputs if entry.inputs.get(name)
        }
        self.is_drawn = any(self._draws(name, indices=False) for name in self.tensors)
        self.levels: dict[Factor, list[Any]] = {VALUES: self._value_classes(kind), HOST: self._hosts()}
        if any(self._draws(name, indices=True) for name in self.tensors):
            self.levels[INDICES] = list(INDEX_CLASSES)
        for name, tensors in self.tensors.items():
            self.levels["layout", name] = self._layouts(name)
            dtypes = (tensors[0].dtype if tensors else None) or spec.inputs[name].dtype
            if isinstance(dtypes, list) and len(dtypes) > 1:
                self.levels["dtype", name] = dtypes
        if spec.grad_inputs and kind in ("float", "complex"):
            shown = {level for (own, _), levels in self.levels.items() if own == "layout" for level in levels}
            self.levels["layout", COTANGENT] = [one for one in LAYOUTS if one in shown or one not in RANKS]
        for name in spec.attrs:
            self.levels["attr", name] = list(dict.fromkeys(map(Level, self._attr_values(name))))
        self.offered = dict(self.levels)  # Those that a plan uses. An id's meaning never depends on them.

    @cached_property
    def literals(self) -> list[int]:
        """The numbers in its shapes that another may stand for. 0 and 1 mean more than a length."""
        tensors = [tensor for own in self.tensors.values() for tensor in own]
        numbers = {
            one for tensor in tensors for one in tensor.shape or () if isinstance(one, int) and one > 1
        }
        fixed = {one for tensor in tensors for one in np.shape(tensor.value)}
        fixed |= {one for tensor in tensors if tensor.strides for one in tensor.shape or ()}
        return [] if self.is_error else sorted(numbers - fixed)

    def keep_to(self, named: frozenset[str]) -> bool:
        """Offer no optional dtype but these. Returns whether the entry has a call left."""

        def is_allowed(level: Any) -> bool:
            value = DTYPES[level].host if level in DTYPES else getattr(level, "value", None)
            return optional_among([value]) <= named

        for factor, levels in self.levels.items():
            if factor[0] in ("attr", "dtype"):
                # An id states such a choice unless it is the attr's default, so the order is free.
                self.levels[factor] = sorted(levels, key=lambda level: not is_allowed(level))
                self.offered[factor] = list(filter(is_allowed, levels))
        stated = [
            one.dtype or self.spec.inputs[name].dtype for name, own in self.tensors.items() for one in own
        ]
        return all(self.offered.values()) and all(
            any(map(is_allowed, names)) for names in stated if isinstance(names, list)
        )

    def is_open(self, name: str) -> bool:
        """Whether an attr may have a value that the spec does not list."""
        return not (
            self.spec.attrs[name].choices
            or name in self.entry.attrs
            or name in self.entry.sweep
            or self.is_error
        )

    def bounds(self, name: Any) -> tuple[int, float]:
        """The least and most of an extent; for `...`, of the number of elements that it spans."""
        least, most = self._bounds.get(name, (0, None))
        return least, self.caps.get(name, math.inf) if most is None else most

    def choices(self, *kinds: str) -> list[Choice]:
        """Every level on offer but the first, of each factor of these kinds."""
        factors = [factor for factor in self.offered if factor[0] in kinds]
        return [(factor, level) for factor in factors for level in self.offered[factor][1:]]

    def level(self, row: Row, factor: Factor) -> Any:
        return row[factor] if factor in row else self.levels[factor][0]

    def recipe(self, row: Row, extents: Extents) -> Recipe:
        """The case that these choices make. A layout that its shape cannot show is dropped."""
        for name, extent in extents.items():
            least, most = self.bounds(name)
            if not least <= (math.prod(extent) if name == LEADING else extent) <= most:
                raise Invalid(f"{name} is out of its bounds")
        try:
            scope = dict(extents)
            attrs, shapes = self.resolve(row, scope)
            self._check(shapes, scope)
        except (SpecFault, ValueError) as error:
            raise Invalid(str(error)) from None
        resized = {one: length for one, length in extents.items() if isinstance(one, int) and one != length}
        layouts, dtypes, varied, is_beyond_spec = {}, {}, [], bool(resized)
        for (kind, name), levels in self.levels.items():
            level = row.get((kind, name), levels[0])
            if kind == "layout" and level != CONTIGUOUS:
                if name not in shapes or any(applies(level, shape) for shape in shapes[name]):
                    layouts[name] = level
            elif kind == "dtype" and name in shapes:
                dtypes[name] = level
            elif kind == "attr" and levels != [level]:
                is_beyond_spec |= level not in levels
                attr = self.spec.attrs[name]
                is_default = not attr.required and same_attr(attr.default, attrs[name])
                varied += [name] if name in self.entry.sweep or not is_default else []
        values = self.level(row, VALUES)
        indices = row.get(INDICES, PLAIN_INDICES) if INDICES in self.levels else None
        choices = tuple(varied), values, indices, layouts, dtypes
        host = row[HOST] if values in PLANTED and row.get(HOST) in shapes else ""
        named = {name: extents[name] for name in self.extents}
        return Recipe(
            self.spec,
            self.entry,
            named,
            attrs,
            shapes,
            *choices,
            host,
            resized,
            self.is_drawn,
            is_beyond_spec,
            tuple(
                (name, one.text)
                for (kind, name), one in row.items()
                if kind == "attr" and one != self.levels[kind, name][0]
            ),
        )

    def resolve(self, row: Row, scope: Extents) -> tuple[dict[str, Any], dict[str, list[Shape]]]:
        """Into the scope. Attrs may use extents, shapes may use attrs, and the other attrs may use shapes."""
        spec, shapes = self.spec, {}
        written = {name: self.level(row, ("attr", name)) for name in spec.attrs}
        late = [name for name, level in written.items() if not spec.inputs.keys().isdisjoint(level.names)]
        early = [name for name in written if name not in late]
        # One that names other attrs comes after those that name none, as a stop may follow from a step.
        for name in sorted(early, key=lambda name: not written.keys().isdisjoint(written[name].names)):
            scope[name] = self._attr(name, written[name], scope)
        scope |= dict.fromkeys(spec.inputs)
        for name, tensors in self.tensors.items():
            if row.get(("layout", name)) != ABSENT:
                shapes[name] = [self._shape(tensor, scope) for tensor in tensors]
                scope[name] = outline(shapes[name], spec.inputs[name].is_list)
        for name in late:
            scope[name] = self._attr(name, written[name], scope)
        return {name: scope[name] for name in spec.attrs}, shapes

    def _check(self, shapes: dict[str, list[Shape]], scope: Extents) -> None:
        for condition in (self.entry.where, self.is_error or self.spec.where):
            if not evaluate(condition, scope):
                raise Invalid(f"nothing satisfies where: {condition}")
        for name in shapes:
            for tensor, shape in zip(self.tensors[name], shapes[name], strict=True):
                self._check_contents(name, tensor, shape, scope)

    def _attr(self, name: str, level: Level, scope: Mapping[str, Any]) -> Any:
        attr = self.spec.attrs[name]
        return coerce_attr(attr, evaluate(level.value, scope)) if level.names else level.value

    def _shape(self, tensor: Tensor, scope: Extents) -> Shape:
        if tensor.shape is None:
            return np.shape(tensor.value)
        extents: list[Any] = []
        for pattern in tensor.shape:
            extent = pattern(scope) if isinstance(pattern, Expression) else scope.get(pattern, pattern)
            extents += extent if isinstance(extent, tuple) else [extent]
        if not all(isinstance(extent, int | float) and extent >= 0 and extent % 1 == 0 for extent in extents):
            raise Invalid(f"the shape {tensor.shape} comes to {extents}")
        if math.prod(filter(None, extents)) > MAX_ELEMENTS:
            raise Invalid(f"the shape {tensor.shape} is past the limit of {MAX_ELEMENTS:,} elements")
        return tuple(map(int, extents))

    def _check_contents(self, name: str, tensor: Tensor, shape: Shape, scope: Mapping[str, Any]) -> None:
        if (ends := tensor.range or self.spec.inputs[name].range) and tensor.value is None and 0 not in shape:
            low, high = evaluate(ends, scope)
            if not low < high:
                raise Invalid(f"the range {ends} of {name} is empty")
        if isinstance(tensor.lengths, Count):
            count = evaluate(tensor.lengths.count, scope)
            if not shape or not 0 <= count <= MAX_ELEMENTS or (shape[0] and not count):
                raise Invalid(f"{count} sequences cannot share the rows of {name}")
        elif tensor.lengths is not None and not self.is_error:
            lengths = evaluate(tensor.lengths, scope)
            if shape[:1] != (sum(lengths),) or min(lengths, default=0) < 0:
                raise Invalid(f"the lengths of {name} do not add up to its rows")

    def _draws(self, name: str, indices: bool) -> bool:
        """Whether the generator draws this input: as indices, or else by value class."""
        declared = self.spec.inputs[name]
        for tensor in self.tensors[name]:
            dtypes = tensor.dtype or declared.dtype
            is_whole = isinstance(dtypes, list) and dtypes[0] in DTYPES and DTYPES[dtypes[0]].kind == "int"
            if tensor.value is None and indices == (is_whole and bool(tensor.range or declared.range)):
                return True
        return False

    def _may_be_special(self, name: str) -> bool:
        declared = self.spec.inputs[name]
        is_free = any(not (tensor.range or declared.range) for tensor in self.tensors[name])
        return declared.special and is_free and self._draws(name, indices=False)

    def _hosts(self) -> list[str]:
        """The first is "", for the first array that may be special. A list stands for its last array."""

        def is_floating(name: str) -> bool:
            dtypes = self.tensors[name][0].dtype or self.spec.inputs[name].dtype
            return not (isinstance(dtypes, list) and dtypes[0] in DTYPES and dtypes[0] not in FLOATS)

        names = [name for name in self.tensors if self._may_be_special(name) and is_floating(name)]
        return ["", *(name for name in names if name != names[0] or len(self.tensors[name]) > 1)]

    def _value_classes(self, kind: str) -> list[str]:
        chosen = self.entry.values or self.spec.values
        special = any(map(self._may_be_special, self.tensors))
        is_exact = self.spec.accuracy.exact is True and self.spec.may_be_exact(kind)
        classes = value_classes(kind, self.spec.elementwise, special, is_exact) if self.is_drawn else []
        kept = [name for name in classes if name in chosen.only and name not in chosen.without]
        return kept or [PLAIN_VALUES]

    def _layouts(self, name: str) -> list[str]:
        declared = self.spec.inputs[name]
        if any(tensor.strides for tensor in self.tensors[name]):
            return [OWN]
        is_written = declared.mutates or name in self.spec.overwrites.values()
        is_literal = any(tensor.value is not None for tensor in self.tensors[name])
        shapes = [shape for tensor in self.tensors[name] for shape in _typical_shapes(tensor)]
        layouts = [layout for layout in LAYOUTS[1:] if any(applies(layout, shape) for shape in shapes)]
        layouts = [layout for layout in layouts if layout != "broadcast" or not (is_written or is_literal)]
        return [CONTIGUOUS, *layouts, ABSENT] if declared.optional else [CONTIGUOUS, *layouts]

    def _attr_values(self, name: str) -> list[Any]:
        attr = self.spec.attrs[name]
        if name in self.entry.attrs or name in self.entry.sweep:
            return self.entry.sweep.get(name) or [self.entry.attrs[name]]
        flags = [False, True] if "bool" in attr.type else []
        return [*([] if attr.required else [attr.default]), *attr.choices, *attr.tries, *flags] or [None]


def _typical_shapes(tensor: Tensor) -> list[Shape]:
    """One for each rank that it may have."""
    if tensor.shape is None:
        return [np.shape(tensor.value)]

    def typical(pattern: Any, rank: int) -> Shape:
        return (3,) * rank if pattern == LEADING else (pattern if isinstance(pattern, int) else 3,)

    return [sum((typical(pattern, rank) for pattern in tensor.shape), ()) for rank in range(5)]
