"""Derivatives of a gradient that a spec defines with `grad_reference`.

It is linear in the cotangent, and its derivative by that is the tangent that agrees with it.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide
from optest._base.operands import arrays_of, operand_name
from optest._oracle.budget import Budget
from optest._oracle.defined import defined_gradients
from optest._oracle.expected import Expected
from optest._oracle.objective import Objective, objective_of
from optest._oracle.rerun import Rerun
from optest._oracle.spread import Sample, Spread
from optest._oracle.tangent import TangentOracle
from optest._trace.arithmetic import FULL, Precision, arithmetic
from optest._trace.array import Trace, dtypes_of
from optest._trace.noise import Noise
from optest._trace.run import Followed, follow
from optest._trace.tape import Tape

BY_COTANGENT = "d "  # Before an output's label.


def defined_derivatives(oracle: TangentOracle, outputs: Mapping[str, Any]) -> "DefinedDerivatives | None":
    """Given the backend's own outputs. None if the spec defines no gradient for this case."""
    if not oracle.case.spec.grad_reference:
        return None
    objective = Objective(oracle.primal, objective_of(oracle).cotangents)
    defined = defined_gradients(objective, outputs, tuple(oracle.tangents))
    for tensor in arrays_of(defined.expected).values():
        if budget := defined.budget(tensor, FULL):
            return DefinedDerivatives(oracle, objective, budget.spread.rerun)
    return None


class DefinedDerivatives(Spread):
    """Of the gradients' product with the tangents: by each input, and by each cotangent."""

    def __init__(self, oracle: TangentOracle, objective: Objective, rerun: Rerun) -> None:
        self._seeds = {label: as_wide(one).conj() for label, one in arrays_of(oracle.tangents).items()}
        self._is_lost = {
            BY_COTANGENT + label: own for label, own in objective.by_output(objective.is_lost).items()
        }
        stored = {label: rerun.dtypes[label] for label in (*self._seeds, *self._is_lost)}
        super().__init__(rerun, oracle.facts, stored)
        self._terms = max(1, *(one.size for one in self._seeds.values())) / max(objective.values.size, 1)

    @cached_property
    def _followed(self) -> Followed | None:
        followed = self.rerun.follow_cleanly(Trace(tape=Tape()), self.stored)
        is_whole = (
            followed and not followed.trace.has_escaped and self._seeds.keys() <= followed.answers.keys()
        )
        return followed if is_whole else None

    @cached_property
    def clean(self) -> dict[str, np.ndarray]:
        """Empty if it cannot be followed."""
        return self._followed.gradients(self._followed.adjoints(self._seeds)) if self._followed else {}

    def expected(self, label: str) -> Expected | None:
        """None where it has no one value, as when a gradient that varies with its inputs has a kink."""
        if not self._followed:
            return None
        values, is_by_input = self.clean[label], label in self._seeds
        if is_by_input and self._followed.trace.has_tie and np.nan_to_num(values).any():
            return None
        is_open = ~np.isfinite(values) | self._is_lost.get(label, False)
        if is_by_input and any(own.any() for own in self._is_lost.values()):
            return None
        return Expected(self.case, label, np.ma.array(values, mask=is_open), self.stored[label])

    def budget(self, tensor: Expected, precision: Precision) -> Budget:
        rounding = arithmetic(tensor.dtype, self.case.dtype, precision)
        terms = max(self.facts.grad_terms(operand_name(tensor.label)), self._terms)
        accumulation = rounding.accumulation(terms, False)
        return Budget(tensor.label, tensor.values, tensor.dtype, self, precision, rounding, accumulation)

    def _noisy(self, noise: Noise, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        rerun, trace = self.rerun, self._trace(noise, tape=Tape())
        if not (followed := follow(trace, rerun.function, rerun.operands, attrs, rerun.dtypes, self.stored)):
            return {}
        dtypes = dtypes_of([followed.answers[label][0] for label in self._seeds])
        found = followed.gradients(followed.adjoints(self._seeds))
        return {label: Sample(values, dtypes) for label, values in found.items()}
