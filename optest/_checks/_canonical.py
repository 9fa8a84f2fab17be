"""Outputs and derivatives of a spec with `canonical`, which count only by the forms that it makes of them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, float_of, is_float
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, same_operands
from optest._base.result import Outcome, inconclusive
from optest._checks._outcomes import caught
from optest._checks._tensors import check_form, check_values, has_values
from optest._oracle.budget import SAMPLE_STAGES
from optest._oracle.canonical import canonical_oracle
from optest._oracle.canonical_slopes import Link, Pulled
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._trace.arithmetic import SAFETY, Precision

TITLE = "the canonical form of {}"
_UNSETTLED = "rounding alone changes the outputs by more than a sign or a phase, so they have no derivative"


def check_canonical(oracle: Oracle, outputs: Mapping[str, Any], precision: Precision) -> list[Outcome]:
    """Of outputs that have the reference's shapes."""
    derived = canonical_oracle(oracle)
    tensors = arrays_of(derived.outputs).values()
    if tensors and all(one.unspecified is not None and one.unspecified.all() for one in tensors):
        return [Outcome("inconclusive", message="any values would pass: the spec leaves them unspecified")]
    try:
        forms = derived.forms_of(derived.specified(outputs))
    except SpecFault as fault:
        return [
            Outcome("fail", "form", f"unlike the reference's, these outputs have no canonical form: {fault}")
        ]
    faults = [
        fault
        for name, due in derived.expected.items()
        for fault in caught(check_form, TITLE.format(name), name, forms.get(name), due, False)
    ]
    return faults or check_values(derived, forms, derived.expected, precision, derived.budget, TITLE)


def require_derivative(oracle: Oracle, samples: int = 2) -> None:
    """Stop with `inconclusive` where so many samples of rounding show that the outputs have none."""
    derived = canonical_oracle(oracle)
    if not derived.case.spec.grad_outputs:
        raise inconclusive("no canonical form is differentiable")
    if not set(oracle.case.through) <= set(derived.case.spec.grad_outputs):
        raise inconclusive("single outputs cannot be differentiated: the canonical forms are not theirs")
    if not derived.is_settled(samples):
        raise inconclusive(_UNSETTLED)


def link_at(oracle: Oracle, outputs: Mapping[str, Any]) -> Link:
    derived = canonical_oracle(oracle)
    if not all(name in outputs and has_values(outputs[name], due) for name, due in derived.outputs.items()):
        raise inconclusive("a derivative of the canonical forms needs outputs of the right shapes")
    return Link(derived, outputs)


def pulled_back(oracle: Oracle, outputs: Mapping[str, Any]) -> Pulled:
    """The case's cotangents, which are the forms', as they are for these outputs."""
    known = oracle.shared.setdefault(Pulled, [])
    for seen, pulled in known:
        if outputs and same_operands(seen, outputs):
            return pulled
    pulled = link_at(oracle, outputs).pulled(objective_of(canonical_oracle(oracle)).cotangents)
    known.append((outputs, pulled))
    return pulled


def fits(oracle: Oracle, outputs: Mapping[str, Any], cotangents: Mapping[str, Any]) -> bool:
    """Whether cotangents that were made for another call's outputs are those of these, but for rounding."""

    def is_close(own: np.ndarray, sent: np.ndarray) -> bool:
        size = np.abs(as_wide(sent)).max(initial=0)
        allowed = SAFETY * float_of(sent.dtype).unit * size if is_float(sent.dtype) else 0
        return bool((np.abs(as_wide(own) - as_wide(sent)) <= allowed).all())

    if caught(pulled_back, oracle, outputs):
        return False
    own = pulled_back(oracle, outputs).cotangents
    return all(map(is_close, arrays_of(own).values(), arrays_of(cotangents).values()))


def through_canonical(oracle: Oracle, judge: Callable[[], list[Outcome]]) -> list[Outcome]:
    """The outcomes on a derivative of the forms. One that cannot be judged hides no other fault."""
    outcomes: list[Outcome] = []
    if ended := caught(lambda: outcomes.extend(judge())):
        return ended
    return [
        replace(one, message=f"through the canonical forms, {one.message}") if one.status == "fail" else one
        for one in unless_unsettled(oracle, outcomes)
    ]


def unless_unsettled(oracle: Oracle, outcomes: list[Outcome]) -> list[Outcome]:
    """Before a derivative fails, every sample must agree that there is one."""
    has_failed = any(one.status == "fail" for one in outcomes)
    return (has_failed and caught(require_derivative, oracle, SAMPLE_STAGES[-1])) or outcomes
