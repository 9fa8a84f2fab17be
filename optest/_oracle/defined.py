"""Gradients that a spec defines with `grad_reference`, because they are not the op's derivative."""

from collections.abc import Mapping
from typing import Any

from optest._base.dtypes import widen
from optest._base.operands import arrays_of, map_operands, packed, with_arrays
from optest._oracle.expected import Expected, Sensitivity
from optest._oracle.objective import Objective


def defined_gradients(
    objective: Objective, outputs: Mapping[str, Any], needs: tuple[str, ...]
) -> dict[str, Any]:
    """Expected gradients by input name, given the backend's own outputs. Those left out are numeric."""
    case, function = objective.case, objective.case.spec.grad_reference
    if not function:
        return {}
    cotangents = {f"d {name}": cotangent for name, cotangent in objective.cotangents.items()}

    def gradients(operands: Mapping[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        copies = map_operands(widen, operands)
        dout = packed([copies.pop(name) for name in cotangents])
        extras = {"outputs": packed(list(map_operands(widen, outputs).values())), "needs": needs}
        returned = function([dout, *copies.values()], attrs, extras | case.extras)
        if not isinstance(returned, Mapping | None):
            raise function.fault("must return a dict by input name, or None")
        return {name: got for name, got in (returned or {}).items() if name in needs and got is not None}

    operands = map_operands(widen, case.inputs | cotangents)
    answers, sensitivity = gradients(operands, case.attrs), Sensitivity(case, gradients, operands)
    tensors = []
    for label, answer in arrays_of(answers).items():
        tensors.append(Expected(label, answer, case.arrays[label].dtype, sensitivity, is_gradient=True))
        if tensors[-1].shape != case.arrays[label].shape:
            raise function.fault(f"gives {label} a gradient of another shape than its own")
    return with_arrays(answers, tensors)
