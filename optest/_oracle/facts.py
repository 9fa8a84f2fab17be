"""A spec's accuracy facts, worked out for one case."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import DTYPES, as_wide, is_float, widen
from optest._base.errors import SpecFault
from optest._base.operands import Ragged, arrays_of, map_operands, operand_name
from optest._base.parts import parts_of
from optest._cases.case import Case
from optest._oracle.reference import AFTER, plain
from optest._spec.expressions import Expression, evaluate
from optest._spec.functions import Function


class Facts:
    def __init__(self, case: Case, outputs: Mapping[str, Any]) -> None:
        self.case, self.outputs = case, outputs
        self._values: dict[int, Any] = {}

    def of_output(self, key: str, label: str) -> Any:
        """A fact for one output: its own if it states one, else the op's."""
        name, spec = operand_name(label), self.case.spec
        if key == "exact" and not spec.may_be_exact(DTYPES[self.case.dtype].kind):
            return None
        declared = spec.inputs[name.removesuffix(AFTER)] if name.endswith(AFTER) else spec.outputs.get(name)
        own = getattr(declared.accuracy, key) if declared and declared.accuracy else None
        return self._value(getattr(spec.accuracy, key) if own is None else own, name)

    def grad_floor(self, label: str) -> Any:
        return magnitude(self._value(self.case.spec.accuracy.grad_floor, operand_name(label)))

    def assumed_grad_floor(self, label: str) -> Any:
        """For finite differences, which see no formula: one such as y·(1 - y) cancels terms the size of y."""
        accuracy = self.case.spec.accuracy
        if accuracy.grad_floor is not None or accuracy.exact is True:
            return self.grad_floor(label)
        named = {name: self.outputs[name] for name in self.case.spec.grad_outputs}
        sizes = [np.minimum(magnitude(plain(output)), 1) for output in arrays_of(named).values()]
        array, count = self.case.arrays[label], sum(size.size for size in sizes)
        typical = (sum(np.sum(size**2) for size in sizes) / max(count, 1)) ** 0.5
        typical *= min(1, count / max(array.size, 1))
        if not sizes or sizes[0].shape != array.shape:
            return typical
        relative = magnitude(plain(next(iter(arrays_of(named).values())))) / np.fmax(np.abs(widen(array)), 1)
        return np.maximum(np.maximum(sizes[0], relative), typical)

    def terms(self, label: str, in_half: bool = False) -> float:
        """0 where the sum is exact, which one that is kept in a half type is not."""
        return 0 if not in_half and self._sums_exactly(label) else self._count(self.of_output("terms", label))

    @cached_property
    def has_exact_sums(self) -> bool:
        return all(map(self._sums_exactly, self.outputs))

    def _sums_exactly(self, label: str) -> bool:
        is_promised = self.case.values == "integers" and self.of_output("exact_sums", label)
        return bool(is_promised) and self._are_small_integers

    def grad_terms(self, label: str) -> float:
        accuracy = self.case.spec.accuracy
        stated = accuracy.terms if accuracy.grad_terms is None else accuracy.grad_terms
        return self._count(self._value(stated, operand_name(label)))

    def _count(self, stated: Any) -> float:
        if stated is not None:
            return float(max(stated, 1) if isinstance(stated, int | float) else np.max(stated, initial=1))
        if self.case.spec.elementwise:
            return 1
        # Unstated, so assume the most that a reduction over any axis, or to the output's size, could take.
        fewest = min((plain(output).size for output in arrays_of(self.outputs).values()), default=1)
        return max((max(1, *a.shape, a.size / max(fewest, 1)) for a in self.case.arrays.values()), default=1)

    @cached_property
    def has_random_signs(self) -> bool:
        """Whether the rounding errors of a sum cancel. They drift where views or indices repeat its terms."""
        if not self.case.is_zero_mean or "broadcast" in self.case.layouts.values():
            return False
        arrays = [*self.case.arrays.values(), *map(plain, arrays_of(self.outputs).values())]
        return all(
            any(is_float(other.dtype) and other.shape[: index.ndim] == index.shape for other in arrays)
            or any(plain(output).size >= index.size for output in arrays_of(self.outputs).values())
            for index in self.case.arrays.values()
            if index.dtype.kind in "iu"
        )

    @cached_property
    def _are_small_integers(self) -> bool:
        floats = [widen(array) for array in self.case.arrays.values() if is_float(array.dtype)]
        return all(((part % 1 == 0) & (np.abs(part) <= 3)).all() for one in floats for part in parts_of(one))

    def _value(self, fact: Any, name: str) -> Any:
        if isinstance(fact, Function | Expression):
            if id(fact) not in self._values:
                self._values[id(fact)] = self._work_out(fact)
            fact = self._values[id(fact)]
        if isinstance(fact, dict):
            return self._value(fact.get(name), name)
        return fact.data if isinstance(fact, Ragged) else fact

    def _work_out(self, fact: Function | Expression) -> Any:
        case = self.case
        if isinstance(fact, Function):
            return fact(list(map_operands(widen, case.inputs).values()), case.attrs, case.extras)
        inputs = {name: case.inputs[name] for name in fact.names if name in case.inputs}
        outputs = {name: self.outputs[name] for name in fact.names if name in self.outputs}
        scope = case.extents | case.attrs | map_operands(plain, outputs) | map_operands(widen, inputs)
        # An extent that this case's entry does not name could be any of its extents.
        longest = max((extent for array in case.arrays.values() for extent in array.shape), default=1)
        return evaluate(fact, dict.fromkeys(fact.names, longest) | scope)


def magnitude(fact: Any) -> Any:
    """A floor as a size: absent or not finite counts as 0."""
    if fact is None or isinstance(fact, int):
        return np.float64(abs(fact or 0))
    size = np.abs(as_wide(fact))
    return np.where(np.isfinite(size), size, 0.0)


def fitted(fact: Any, shape: tuple[int, ...], key: str, case: Case) -> np.ndarray:
    try:
        return fact if np.shape(fact) == shape else np.broadcast_to(fact, shape)
    except ValueError:
        message = f"accuracy: {key} has the shape {list(np.shape(fact))}, which does not fit {list(shape)}"
        raise SpecFault(f"{case.spec.place}: {message}") from None
