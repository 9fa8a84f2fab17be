"""Correct kernels to inject faults into: made from the spec, or borrowed from a backend."""

from functools import partial
from typing import Any

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._backend.messages import Reply
from optest._backend.target import Target, blanks_like_input
from optest._base.dtypes import as_wide
from optest._base.operands import RowSparse, arrays_of, densified, map_operands, same_operands, with_arrays
from optest._base.result import CheckEnded, failure, unsupported
from optest._checks._canonical import link_at, require_derivative
from optest._oracle.canonical import judged_oracle
from optest._oracle.defined import defined_gradients
from optest._oracle.expected import Expected
from optest._oracle.lines import Pointwise, Probes, headings
from optest._oracle.objective import Objective
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER
from optest._oracle.slopes import refinements
from optest._oracle.witness import Witness
from optest._tools.audit.calls import KernelAnswer, KernelCall
from optest._trace.arithmetic import FULL, SAFETY

MOST_NUMERIC = 1024  # Elements, each of which takes about ten calls of the reference.


def spec_outputs(call: KernelCall) -> KernelAnswer:
    """The reference, rounded to the dtype; and draws from the law, where there is one."""
    oracle, spec = call.oracle, call.case.spec
    outputs = oracle.rounded_answers() if spec.reference else blanks_like_input(oracle.case)
    arrays, laws = arrays_of(outputs), oracle.laws
    if not (spec.reference or arrays.keys() <= laws.keys()):
        raise unsupported("no reference or law gives its outputs")
    rng = oracle.case.rng("draws")

    def draw() -> dict[str, Any]:
        drawn = {label: _sample(law, rng, arrays[label]) for label, law in laws.items()}
        return with_arrays(outputs, (arrays | drawn).values())

    return KernelAnswer([draw() for _ in call.seeds])


def spec_gradients(call: KernelCall) -> KernelAnswer:
    """From `grad_reference`, or else numeric."""
    case = call.case
    if not case.spec.reference:
        raise unsupported("no reference gives its gradients")
    outputs = {name: spec_outputs(call).draws[0][name] for name in case.spec.outputs}
    objective = Objective(_fitted_oracle(call), call.cotangents)
    gradients = map_operands(
        Expected.rounded, defined_gradients(objective, outputs, case.differentiable).expected
    )
    others = {name: case.inputs[name] for name in case.differentiable if name not in gradients}
    numeric = [numeric_gradient(objective, label) for label in arrays_of(others)]
    found = dict(zip(arrays_of(others), (gradient for gradient, _ in numeric), strict=True))
    if case.spec.canonical:  # A kernel gives only what passes through its outputs.
        direct = link_at(call.oracle, outputs).pulled(objective.cotangents).direct
        found = {label: np.asarray(one - direct[label]).astype(one.dtype) for label, one in found.items()}
    gradients |= with_arrays(others, found.values())
    return KernelAnswer([gradients], outputs, max((noise for _, noise in numeric), default=0))


def _fitted_oracle(call: KernelCall) -> Oracle:
    """That of the tensors whose cotangents the call has."""
    oracle = judged_oracle(call.oracle)
    if _shapes(call.cotangents) != _shapes(
        {one: oracle.expected[one] for one in oracle.case.spec.grad_outputs}
    ):
        raise failure("shape", "the cotangent does not fit the output")
    if call.case.spec.canonical:
        require_derivative(call.oracle)
    return oracle


def backend_answer(target: Target, call: KernelCall) -> KernelAnswer:
    case, role = call.case, call.role
    target.require(case, role)
    if target.precision(case.spec.op, role) != FULL:
        raise unsupported("it computes in lower precision")
    submit = partial(target.submit, call.oracle, role=role, layouts={})
    if role.derive:
        cotangents, is_pulled = call.cotangents or {}, case.spec.canonical and role == GRADIENT
        if is_pulled:
            _fitted_oracle(call)
            outputs = _flawless(target.submit(call.oracle, layouts={})()).outputs
            cotangents = link_at(call.oracle, outputs).pulled(cotangents).cotangents
        reply = _flawless(submit(leading=cotangents, tangents=call.tangents, needs=case.differentiable)())
        if is_pulled and not same_operands(outputs, reply.outputs):
            raise unsupported("its outputs change from call to call")
        gradients = {
            name: densified(got).astype(got.values.dtype) if isinstance(got, RowSparse) else got
            for name, got in reply.derivatives.items()
        }
        return KernelAnswer([gradients], reply.outputs)
    reply = _flawless(submit(more_seeds=call.seeds[1:])())
    after = {name + AFTER: got for name, got in reply.inputs_after.items()}
    after = {name: got for name, got in after.items() if name in call.oracle.expected}
    return KernelAnswer([reply.outputs | after, *(one.outputs for one in reply.more)])


def has_one_law(oracle: Oracle, name: str) -> bool:
    """Whether all that the spec says of an output is that its elements are draws from one distribution."""
    law = None if oracle.case.spec.reference else oracle.laws.get(name)
    return law is not None and np.ndim(law.cdf(0)) == 0


def _flawless(reply: Reply) -> Reply:
    if reply.flaws:
        raise CheckEnded(reply.flaws[0])
    return reply


def _sample(law: Any, rng: np.random.Generator, like: Any) -> np.ndarray:
    if not (inverse := getattr(law, "ppf", None) or getattr(law, "icdf", None)):
        raise unsupported("its law has no ppf to draw from")
    parts = (
        heading * np.asarray(inverse(rng.random(like.shape))) for heading in headings(np.empty(0, like.dtype))
    )
    return np.asarray(sum(parts)).astype(like.dtype)


def _shapes(operands: Any) -> list[tuple[int, ...]]:
    return [array.shape for array in arrays_of(operands).values()]


def numeric_gradient(objective: Objective, label: str) -> tuple[np.ndarray, float]:
    like, is_pointwise = objective.case.arrays[label], objective.case.spec.elementwise
    if not (like.size and objective.values.size):
        return np.zeros_like(like), 0
    witness = Witness(objective)
    if witness.is_confirmed(label) and not witness.is_open(label).any():
        return witness.clean[label].astype(like.dtype), 0
    if like.size > MOST_NUMERIC and not is_pointwise:
        raise unsupported(f"numeric gradients stop at {MOST_NUMERIC:,} elements")
    gradient, noise, every = np.zeros_like(as_wide(like)), 0.0, np.arange(like.size)
    for heading in headings(like):
        lines = (
            Pointwise(objective, label, heading) if is_pointwise else Probes(objective, label, every, heading)
        )
        slopes = next(refinements(lines))
        noise = max(noise, SAFETY * np.fmax.reduce(slopes.error + slopes.kink, initial=0))
        gradient += heading * np.nan_to_num(slopes.value).reshape(like.shape)
    return gradient.astype(like.dtype), float(noise)
