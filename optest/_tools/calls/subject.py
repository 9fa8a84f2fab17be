"""The spec and the backend that an example call stands for."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._backend.api import Backend
from optest._backend.options import Options
from optest._base.dtypes import float_of, is_float, optional_among, widen
from optest._base.errors import UsageError
from optest._base.operands import packed
from optest._base.yaml_files import FileErrors
from optest._cases.case import Case
from optest._cases.given import given_case
from optest._spec.functions import Function
from optest._spec.model import LEADING, Spec
from optest._spec.spec_file import spec_of
from optest._tools.calls.example import Example, Input, distinct
from optest._tools.calls.reference import Reference
from optest._tools.calls.results import Results
from optest._tools.calls.shapes import Pattern, Shapes

ENTRY = "shapes"
_LIMITS = ("where", "values", "finite_only")  # The options that the example itself is not held to.
_ARITHMETIC = ("precision", "accumulate", "normwise")
_SHARE_OF_MARKS = 0.2


class Subject:
    def __init__(self, example: Example, shapes: Any, where: str | None, options: Mapping[str, Any]) -> None:
        self.example, self.library, self.inputs = example, example.library, example.inputs
        self.written = {"shapes": shapes, "where": where}
        self.shapes, self.options = Shapes(example, shapes), dict(options)
        self.stated = Options().updated(options)
        self._aliases = self._make_room_for_extents()
        self.destroyed = [self._aliases.get(name, name) for name in self.stated.destroys.forward]
        self.condition = None if where is None else self.shapes.in_terms_of_inputs(where)
        self.results = Results(example, self.destroyed)
        self.notes = self.results.notes
        floats = [one.array.dtype for one in self.inputs if is_float(one.array.dtype)]
        self.dtype = max(floats, key=lambda dtype: float_of(dtype).unit, default=self.inputs[0].array.dtype)
        self.needs = self._needs()
        self.reference = Reference(self.results, self.dtype)

    @cached_property
    def spec(self) -> Spec:
        function, gradient = self.reference.function, self.reference.own_gradient(self.needs)
        functions = {"reference": function, "grad_reference": gradient, "make": self._marks()}
        try:
            return spec_of(self.document() | functions, function.place)
        except FileErrors as error:
            raise UsageError("; ".join(message for _, message in error.mistakes)) from None

    def document(self) -> dict[str, Any]:
        """The spec, but for its functions."""
        pairs, where = zip(self.inputs, self.shapes.patterns, strict=True), self.written["where"]
        entry = {"name": ENTRY, "inputs": {one.name: self._tensor(one, pattern) for one, pattern in pairs}}
        outputs = {}
        for name, dtype, has_gradient, overwrites in self.results.outputs:
            outputs[name] = {"dtype": dtype.name, "grad": has_gradient, "is": overwrites}
            outputs[name] |= {} if is_float(dtype) else {"accuracy": {"exact": False}}
        return {
            "op": self.example.op,
            "dtypes": [self.dtype.name],
            "inputs": {
                one.name: self._input(one, own) for one, own in zip(self.inputs, self.needs, strict=True)
            },
            "outputs": outputs,
            "extents": {name: [1, None] for name in self.shapes.names if name != self._batch()},
            "where": where if where is not None and self.condition is None else True,
            "cases": [entry],
        }

    def given_case(self) -> Case:
        return given_case(self.spec, {one.name: one.array for one in self.inputs}, {})

    def backend(self, is_for_example: bool = False) -> Backend:
        options = {"where": self.condition} | self.options
        options = {key: value for key, value in options.items() if not (is_for_example and key in _LIMITS)}
        return self._backend(self.example.kernel, [*self.results.mutated, *self.destroyed], options)

    def reference_backend(self) -> Backend:
        """With the reference for a kernel, in the example's own dtypes."""
        names = [one.name for one in self.inputs]
        stated = {key: self.options[key] for key in _ARITHMETIC if key in self.options}
        return self._backend(self.example.reference, names, stated | {"destroys": names, "strided": False})

    def _backend(self, function: Any, written: list[str], options: dict[str, Any]) -> Backend:
        def kernel(*tensors: Any, out: Any = None) -> Any:
            return packed(self.results.of(function, *tensors, **({} if out is None else {"out": out})))

        seen = [*(one.array.dtype for one in self.inputs), *(one.dtype for one in self.results.outputs)]
        dtypes = sorted({self.dtype.name, *optional_among(seen)})
        if self.options.get("dtypes") and self.dtype.name not in self.stated.dtypes:
            dtypes = []
        options = {"strided": self.library.is_strided, **options, "dtypes": dtypes}
        backend = self.library.backend(written, self.spec.grad_inputs, **options)
        backend.op(self.example.op)(kernel)
        return backend

    def _make_room_for_extents(self) -> dict[str, str]:
        """An input gives way to an extent of its name, and keeps that name as an alias."""
        taken, aliases = [*self.shapes.names, *(one.name for one in self.inputs)], {}
        for one in (one for one in self.inputs if one.name in self.shapes.names):
            aliases[one.name] = distinct([one.name], taken)[0]
            one.name = aliases[one.name]
        return aliases

    def _needs(self) -> list[bool]:
        needs, tensors = self.results.needs, [one.tensor for one in self.inputs]
        if not (any(needs) and any(output.has_gradient for output in self.results.outputs)):
            return [False] * len(needs)
        kernel = self.results.differentiable(self.example.kernel)
        if why := self.library.why_no_gradient(kernel, tensors, needs):
            self.notes.append(f"no gradient was checked, since the kernel has none: {why}")
            return [False] * len(needs)
        return needs

    def _batch(self) -> str | None:
        """The one named extent that may be 0."""
        first = next((pattern.extents for pattern in self.shapes.patterns if pattern), [])
        return str(first[0]) if len(first) > 1 and first[0] != LEADING else None

    def _input(self, one: Input, needs_gradient: bool) -> dict[str, Any]:
        is_of_case = one.array.dtype == self.dtype and is_float(self.dtype)
        return {
            "grad": needs_gradient,
            "dtype": None if is_of_case else one.array.dtype.name,
            "mutates": one.name in self.results.mutated,
            "alias": [old for old, new in self._aliases.items() if new == one.name],
        }

    def _tensor(self, one: Input, pattern: Pattern | None) -> dict[str, Any]:
        array, is_whole = one.array, one.array.dtype.kind in "iu"
        if pattern is None and one.path and (self.shapes.is_given or (is_whole and is_float(self.dtype))):
            return {"shape": list(array.shape), "value": widen(array)}
        shape = (
            [getattr(extent, "text", extent) for extent in pattern.extents] if pattern else list(array.shape)
        )
        if pattern and pattern.limit:
            return {"shape": shape, "range": [0, pattern.limit.text]}
        if is_whole:
            return {
                "shape": shape,
                "range": [int(array.min()), int(array.max()) + 1] if array.size else [0, 1],
            }
        return {"shape": shape, "range": self.reference.domain(one) if is_float(array.dtype) else None}

    def _marks(self) -> Function | None:
        """Indices outside their range in the example, such as the -100 of padding, recur in drawn ones."""
        pairs = zip(self.inputs, self.shapes.patterns, strict=True)
        indices = [one for one, pattern in pairs if pattern and pattern.limit and one.array.dtype.kind == "i"]
        marks = {one.name: np.unique(one.array[one.array < 0]) for one in indices if (one.array < 0).any()}

        def make(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, Any]:
            shapes = {name: inputs[name].shape for name in marks}
            return {
                name: np.where(
                    rng.random(shape) < _SHARE_OF_MARKS, rng.choice(marks[name], shape), inputs[name]
                )
                for name, shape in shapes.items()
            }

        return (
            Function.of(make, "make", self.reference.function.place, "numpy", is_formula=False)
            if marks
            else None
        )
