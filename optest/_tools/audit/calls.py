"""One check of one case as a call on the host, which faults can change on its way in or out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._backend.messages import FORWARD, Reply, Role
from optest._base.operands import arrays_of, map_arrays, map_operands
from optest._cases.case import Case
from optest._cases.recipe import COTANGENT
from optest._checks import Check
from optest._checks._laws import seeds_wanted
from optest._oracle.canonical import judged_oracle
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER
from optest._oracle.tangent import tangent_oracle


class KernelAnswer(NamedTuple):
    draws: list[dict[str, Any]]  # The outputs and changed inputs for each seed, or else the gradients.
    outputs: Mapping[str, Any] = {}  # Those of the forward call that the gradients follow.
    noise: float = 0  # How far off a numeric gradient may be.

    def changed(self, name: str, change: Callable[[Any], Any]) -> "KernelAnswer":
        return self._replace(draws=[_changed(tensors, name, change) for tensors in self.draws])

    def as_reply(self, check: Check, oracle: Oracle) -> Reply:
        if check.role.derive:
            return Reply(dict(self.outputs), derivatives=self.draws[0])
        first, *more = ({name: one[name] for name in oracle.case.spec.outputs} for one in self.draws)
        after = {name.removesuffix(AFTER): one for name, one in self.draws[0].items() if name not in first}
        return Reply(first, after, more=list(map(Reply, more)))


@dataclass(frozen=True)
class KernelCall:
    oracle: Oracle
    seeds: range = range(1)
    cotangents: dict[str, Any] | None = None
    role: Role = FORWARD
    constant: str = ""  # An input whose tangent is zero.

    @classmethod
    def of(cls, oracle: Oracle, check: Check) -> "KernelCall":
        if check.role.derive:
            is_gradient = check.role == GRADIENT  # Its cotangents are those of the canonical forms, if any.
            own = judged_oracle(oracle) if is_gradient else tangent_oracle(oracle, oracle.case.differentiable)
            return cls(oracle, cotangents=objective_of(own).cotangents, role=check.role)
        oracle.expected  # noqa: B018 - a fault in the reference must not be blamed on a kernel
        return cls(oracle, seeds_wanted(oracle))

    @property
    def case(self) -> Case:
        return self.oracle.case

    @property
    def tangents(self) -> dict[str, Any]:
        if self.role == GRADIENT:
            return {}
        return _changed(
            tangent_oracle(self.oracle, self.case.differentiable).tangents, self.constant, np.zeros_like
        )

    def with_attr(self, name: str, value: Any) -> "KernelCall":
        return replace(self, oracle=Oracle(replace(self.case, attrs=self.case.attrs | {name: value})))

    def changed(self, name: str, change: Callable[[Any], Any]) -> "KernelCall":
        """With each array of one input changed, or each of the cotangents. Itself, if none is."""
        if name == COTANGENT and self.cotangents:
            return replace(self, cotangents=map_operands(change, self.cotangents))
        inputs = _changed(self.case.inputs, name, change)
        if all(array is self.case.arrays[label] for label, array in arrays_of(inputs).items()):
            return self
        return replace(self, oracle=Oracle(replace(self.case, inputs=inputs, attrs=dict(self.case.attrs))))


HostKernel = Callable[[KernelCall], KernelAnswer]  # Raises CheckEnded or SpecFault where it gives no answer.


def _changed(operands: dict[str, Any], name: str, change: Callable[[Any], Any]) -> dict[str, Any]:
    return operands | {name: map_arrays(change, operands[name])} if name in operands else operands
