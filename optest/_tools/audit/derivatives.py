"""Correct kernels for `jvp` and `grad2`, and the faults that such kernels have."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from optest._backend.second import SECOND, cotangent_names
from optest._base.operands import arrays_of, with_arrays
from optest._base.result import unsupported
from optest._cases.recipe import Recipe
from optest._checks import Check
from optest._oracle.defined_tangent import BY_COTANGENT, defined_derivatives
from optest._oracle.objective import Objective
from optest._oracle.tangent import TangentOracle, tangent_oracle
from optest._spec.model import Spec
from optest._tools.audit.calls import HostKernel, KernelAnswer, KernelCall
from optest._tools.audit.faults import SMALL_SCALE, Fault, on_result, shuffled, slightly_scaled, without_tail
from optest._tools.audit.kernels import numeric_gradient, spec_outputs


def derivative_faults(spec: Spec, check: Check, recipes: Sequence[Recipe]) -> Iterator[Fault]:
    """`recipes` are the cases that have this check."""
    inputs = [name for name in spec.grad_inputs if any(recipe.shapes.get(name) for recipe in recipes)]
    is_second = check.role == SECOND
    results = [*inputs, *cotangent_names(spec.grad_outputs).values()] if is_second else spec.grad_outputs
    for name in results:
        yield Fault("cut from the graph" if is_second else "zeros", name, on_result(name, np.zeros_like))
        yield Fault("shuffle", name, partial(shuffled, name))
        yield Fault(SMALL_SCALE, name, on_result(name, partial(slightly_scaled, False)))
        yield Fault("lost tail", name, on_result(name, without_tail))
    for name in inputs:
        yield Fault("missing term", name, partial(_without_term, name))


def _without_term(name: str, kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    return kernel(replace(call, constant=name) if name in call.case.differentiable else call)


def spec_derivatives(call: KernelCall) -> KernelAnswer:
    """Those of the reference or of `grad_reference`, rounded to the dtype."""
    case, spec = call.case, call.case.spec
    if not spec.reference:
        raise unsupported("no reference gives its derivatives")
    outputs = {name: one for name, one in spec_outputs(call).draws[0].items() if name in spec.outputs}
    models = {name: outputs[name] for name in spec.grad_outputs}
    inputs = {name: case.inputs[name] for name in case.differentiable} if call.role == SECOND else {}
    tangents, seconds, noise = dict[str, Any](), dict[str, Any](), 0.0
    if needs := tuple(name for name in case.differentiable if name != call.constant):
        oracle = tangent_oracle(call.oracle, needs)
        tangents, seconds, noise = _derivatives(oracle, call.cotangents, outputs, list(arrays_of(inputs)))
    found = _rounded(models, tangents)
    if call.role == SECOND:
        found = {own: found[name] for name, own in cotangent_names(spec.grad_outputs).items()}
    return KernelAnswer([_rounded(inputs, seconds) | found], outputs, noise)


def _derivatives(oracle: TangentOracle, cotangents: Any, outputs: Any, labels: list[str]) -> Any:
    """The tangents and the second derivatives by label, and how far off the latter may be."""
    if defined := defined_derivatives(oracle, outputs):
        found = defined.clean.items()
        tangents = {key.removeprefix(BY_COTANGENT): one for key, one in found if key.startswith(BY_COTANGENT)}
        return tangents, defined.clean, 0
    reference = oracle.pushed if oracle.pushed.found and not oracle.pushed.is_opaque else oracle.reference
    objective = Objective(oracle, cotangents)
    numeric = {label: numeric_gradient(objective, label) for label in labels}
    noise = max((noise for _, noise in numeric.values()), default=0)
    tangents = reference.at(reference.operands, oracle.case.attrs)
    return tangents, {label: one for label, (one, _) in numeric.items()}, noise


def _rounded(models: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    """Zeros for what was not found."""
    arrays = arrays_of(models).items()
    return with_arrays(
        models, (np.asarray(found.get(key, np.zeros(one.shape))).astype(one.dtype) for key, one in arrays)
    )
