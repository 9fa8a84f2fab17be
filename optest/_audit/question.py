"""One check of one case, as a call that a kernel answers and the real checks judge."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from optest._backend.messages import Reply
from optest._cases.case import Case
from optest._cases.recipe import COTANGENT
from optest._checks import grad, output
from optest._checks._laws import calls_wanted
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER
from optest._result import Decided, Verdict
from optest._values import arrays_of, map_arrays, map_operands


class Answer(NamedTuple):
    draws: list[dict[str, Any]]  # The outputs and changed inputs for each seed, or else the gradients.
    outputs: Mapping[str, Any] = {}  # Those of the forward call that the gradients follow.
    noise: float = 0  # How far off a numeric gradient may be.

    def changed(self, name: str, change: Callable[[Any], Any]) -> "Answer":
        return self._replace(draws=[_changed(tensors, name, change) for tensors in self.draws])


@dataclass(frozen=True)
class Question:
    oracle: Oracle
    seeds: int = 1
    cotangents: dict[str, Any] | None = None  # With them, it asks for gradients.

    @classmethod
    def of(cls, oracle: Oracle, check: str) -> "Question":
        if check == "grad":
            return cls(oracle, cotangents=grad.surface_of(oracle).cotangents)
        oracle.expected  # noqa: B018 - a fault in the reference must not be blamed on a kernel
        return cls(oracle, seeds=calls_wanted(oracle))

    @property
    def case(self) -> Case:
        return self.oracle.case

    def with_attr(self, name: str, value: Any) -> "Question":
        return replace(self, oracle=Oracle(replace(self.case, attrs=self.case.attrs | {name: value})))

    def changed(self, name: str, change: Callable[[Any], Any]) -> "Question":
        """With each array of one input changed, or each of the cotangents. Itself, if none is."""
        if name == COTANGENT and self.cotangents:
            return replace(self, cotangents=map_operands(change, self.cotangents))
        inputs = _changed(self.case.inputs, name, change)
        if all(array is self.case.arrays[label] for label, array in arrays_of(inputs).items()):
            return self
        return replace(self, oracle=Oracle(replace(self.case, inputs=inputs, attrs=dict(self.case.attrs))))

    def verdict(self, answer: Answer) -> Verdict:
        try:
            if self.cotangents is not None:
                reply = Reply(dict(answer.outputs), gradients=answer.draws[0])
                return grad.judge(grad.surface_of(self.oracle), reply, ())
            first, *more = ({name: one[name] for name in self.case.spec.outputs} for one in answer.draws)
            after = {
                name.removesuffix(AFTER): one for name, one in answer.draws[0].items() if name not in first
            }
            return output.judge(self.oracle, Reply(first, after, more_outputs=more), ())
        except Decided as decided:
            return decided.verdict


Kernel = Callable[[Question], Answer]  # Raises Decided or SpecFault where it gives no answer.


def _changed(operands: dict[str, Any], name: str, change: Callable[[Any], Any]) -> dict[str, Any]:
    return operands | {name: map_arrays(change, operands[name])} if name in operands else operands
