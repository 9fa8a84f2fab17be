"""Gradients that a spec defines with `grad_reference`, because they are not the op's derivative."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from optest._base.dtypes import widen
from optest._base.operands import arrays_of, map_operands, packed, with_arrays
from optest._oracle.budget import Budget
from optest._oracle.expected import Expected
from optest._oracle.objective import Objective
from optest._oracle.rerun import Rerun
from optest._oracle.spread import ResultSpread
from optest._trace.arithmetic import Precision, arithmetic


class Defined(NamedTuple):
    expected: dict[str, Any]  # By input name. The gradients that are left out are numeric.
    budget: Callable[[Expected, Precision], Budget | None]


def defined_gradients(objective: Objective, outputs: Mapping[str, Any], needs: tuple[str, ...]) -> Defined:
    """Given the backend's own outputs."""
    case, function, facts = objective.case, objective.case.spec.grad_reference, objective.oracle.facts
    if not function:
        return Defined({}, lambda *_: None)
    cotangents = {f"d {name}": cotangent for name, cotangent in objective.cotangents.items()}

    def gradients(operands: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        dout = packed([operands.pop(name) for name in cotangents])
        extras = {"outputs": packed(list(map_operands(widen, outputs).values())), "needs": needs}
        returned = function([dout, *operands.values()], attrs, extras | case.extras)
        if not isinstance(returned, Mapping | None):
            raise function.fault("must return a dict by input name, or None")
        return {name: got for name, got in (returned or {}).items() if name in needs and got is not None}

    rerun, tensors = Rerun(case, function, gradients, case.inputs | cotangents), []
    for label, answer in arrays_of(rerun.answers).items():
        tensors.append(Expected(case, label, answer, case.arrays[label].dtype))
        if tensors[-1].shape != case.arrays[label].shape:
            raise function.fault(f"gives {label} a gradient of another shape than its own")
    spread = ResultSpread(rerun, facts, {tensor.label: tensor.dtype for tensor in tensors})

    def budget(tensor: Expected, precision: Precision) -> Budget:
        label, rounding = tensor.label, arithmetic(tensor.dtype, case.dtype, precision)
        terms = max(facts.grad_terms(label), objective.values.size / max(tensor.values.size, 1))
        accumulation, floor = rounding.accumulation(terms, False), facts.grad_floor(label)
        return Budget(label, tensor.values, tensor.dtype, spread, precision, rounding, accumulation, floor)

    return Defined(with_arrays(rerun.answers, tensors), budget)
