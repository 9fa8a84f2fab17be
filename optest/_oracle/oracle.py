"""All that is known to be right about one case. It is worked out once, for every backend in the run."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from optest._base.dtypes import is_float, widen
from optest._base.operands import arrays_of, map_operands, operand_name, with_arrays
from optest._cases.case import Case, CaseSource
from optest._cases.generated import DECOY_DATA, GeneratedCase
from optest._oracle.budget import Budget
from optest._oracle.expected import Expected
from optest._oracle.facts import Facts, fitted, magnitude
from optest._oracle.reference import answers_of, output_dtype, plain
from optest._oracle.rerun import Rerun
from optest._oracle.spread import ResultSpread
from optest._spec.functions import Function
from optest._trace.arithmetic import Precision, arithmetic

_DECOY_ELEMENTS = 4096


class Oracle:
    def __init__(self, source: CaseSource) -> None:
        self.source = source
        self.shared: dict[Any, Any] = {}  # For checks to keep their own work in.
        self.shares: dict[str, float] = {}  # By tensor, the most of its budget that a pass has used.
        self._budgets: dict[tuple[str, Precision], Budget] = {}

    def release(self) -> None:
        """The checks' work refers back to the oracle, so would otherwise wait for the garbage collector."""
        derived = [one for one in self.shared.values() if isinstance(one, Oracle)]
        self.shared.clear()
        for oracle in derived:
            oracle.release()
        if decoy := vars(self).get("decoy"):
            decoy.release()

    @cached_property
    def case(self) -> Case:
        """No data is drawn or read for a case that no backend covers."""
        return self.source.load()

    @property
    def inputs(self) -> dict[str, Any]:
        """The case's inputs in float64."""
        return self.reference.operands

    @cached_property
    def reference(self) -> Rerun:
        return self._rerun(self.case.spec.reference)

    @cached_property
    def formula(self) -> Rerun:
        """The op in the steps that kernels take."""
        return self._rerun(self.case.spec.formula) if self.case.spec.formula else self.reference

    def _rerun(self, function: Function) -> Rerun:
        return Rerun(self.case, function, partial(answers_of, self.case, function), self.case.inputs)

    @cached_property
    def answers(self) -> dict[str, Any]:
        """What the reference returns, by name; nothing if the spec has none."""
        return self.reference.answers if self.case.spec.reference else {}

    @cached_property
    def expected(self) -> dict[str, Any]:
        """The same, with an Expected in place of each array."""
        tensors = []
        for label, answer in arrays_of(self.answers).items():
            dtype = output_dtype(self.case, operand_name(label), plain(answer).dtype)
            tensors.append(Expected(self.case, label, answer, dtype))
        return with_arrays(self.answers, tensors)

    @cached_property
    def spread(self) -> ResultSpread:
        stored = {label: tensor.dtype for label, tensor in arrays_of(self.expected).items()}
        return ResultSpread(self.formula, self.facts, stored)

    @cached_property
    def laws(self) -> dict[str, Any]:
        """The distribution of each output that the spec's `law` gives one."""
        case, spec = self.case, self.case.spec
        if not spec.law:
            return {}
        found = spec.law(list(map_operands(widen, self.inputs).values()), case.attrs, case.extras)
        named = found if isinstance(found, Mapping) else {next(iter(spec.outputs)): found}
        laws = {name: law for name, law in named.items() if law is not None}
        if not all(operand_name(name) in spec.outputs and hasattr(law, "cdf") for name, law in laws.items()):
            raise spec.law.fault("must return a SciPy distribution, or one by output name")
        return laws

    @property
    def is_empty(self) -> bool:
        """Whether an input has no elements or, for an op with no inputs, an output has none."""
        known = vars(self)  # Nothing is loaded or worked out just for this.
        arrays = ("case" in known and self.case.arrays) or arrays_of(known.get("answers", {}))
        return any(plain(array).size == 0 for array in arrays.values())

    def rounded_answers(self) -> dict[str, Any]:
        """The answers as a perfect kernel would give them."""
        return map_operands(Expected.rounded, self.expected)

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.case, self.answers)

    @cached_property
    def decoy(self) -> "Oracle | None":
        """Other inputs of the same shapes, for cases whose data would show a stale result."""
        case, recipe = self.case, self.case.recipe
        if recipe is None or case.values not in ("normal", "same_sign"):
            return None
        if recipe.elements > _DECOY_ELEMENTS and (recipe.layouts or recipe.varied):
            return None
        return Oracle(GeneratedCase(recipe, case.dtype, case.seed).load(DECOY_DATA))

    def budget(self, expected: Expected, precision: Precision) -> Budget | None:
        """None for a tensor that is not floating."""
        if not is_float(expected.dtype):
            return None
        if (key := (expected.label, precision)) not in self._budgets:
            rounding = arithmetic(expected.dtype, self.case.dtype, precision)
            terms = self.facts.terms(expected.label, rounding.has_narrow_sums)
            accumulation = rounding.accumulation(terms, self.facts.has_random_signs)
            floor, underflow, exact = (self._fact(name, expected) for name in ("floor", "underflow", "exact"))
            stated = floor, underflow, exact, self.case.spec.elementwise
            tensor = expected.label, expected.values, expected.dtype
            self._budgets[key] = Budget(*tensor, self.spread, precision, rounding, accumulation, *stated)
        return self._budgets[key]

    def _fact(self, key: str, expected: Expected) -> Any:
        fact = self.facts.of_output(key, expected.label)
        if fact is None:
            return 0
        if np.ndim(fact):
            fitted(fact, expected.shape, key, self.case)
        return np.asarray(fact, bool) if key == "exact" else magnitude(fact)
