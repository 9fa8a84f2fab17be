"""Forward mode: the tangent of each output, against the derivative of the reference."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from optest._backend.messages import Reply
from optest._backend.tangent import TANGENT
from optest._base.operands import arrays_of
from optest._base.result import Outcome
from optest._checks import Check, grad
from optest._checks._canonical import link_at, require_derivative, through_canonical
from optest._checks._derivatives import ask, judge, judge_defined, judge_tangents, named_by, readable
from optest._oracle.canonical import canonical_oracle
from optest._oracle.defined_tangent import BY_COTANGENT, defined_derivatives
from optest._oracle.oracle import Oracle
from optest._oracle.tangent import TangentOracle, tangent_oracle
from optest._spec.attrs import same_attr
from optest._trace.arithmetic import Precision

_NAMING = named_by(TANGENT)


def _judge(oracle: TangentOracle, reply: Reply, precision: Precision) -> list[Outcome]:
    tangents, faults = readable(reply.derivatives, oracle.primal.expected, _NAMING)
    if not (tangents or faults):
        return [Outcome("inconclusive", message="no output of this case is differentiable")]
    if oracle.case.spec.canonical:
        return faults or through_canonical(
            oracle.primal, partial(_of_forms, oracle, reply, tangents, precision)
        )
    if not (defined := defined_derivatives(oracle, reply.outputs)):
        return faults + judge_tangents(oracle, tangents, _NAMING, precision)
    outcomes = judge_defined(defined, BY_COTANGENT, tangents, _NAMING, precision)
    if not (_all_pass(outcomes) or oracle.case.spec.random):
        outcomes = next(filter(_all_pass, _by_other_readings(oracle, reply, tangents, precision)), outcomes)
    return faults + outcomes


def _of_forms(
    oracle: TangentOracle, reply: Reply, tangents: dict[str, Any], precision: Precision
) -> list[Outcome]:
    require_derivative(oracle.primal)
    pushed = link_at(oracle.primal, reply.outputs).pushed(tangents, arrays_of(oracle.tangents))
    derived = tangent_oracle(canonical_oracle(oracle.primal), tuple(oracle.tangents))
    return judge_tangents(derived, pushed, _NAMING, precision)


def _by_other_readings(
    oracle: TangentOracle, reply: Reply, tangents: dict[str, Any], precision: Precision
) -> Iterator[list[Outcome]]:
    """A gradient that is not the derivative, as one scaled by frequency, does not bind forward mode."""
    yield judge_tangents(oracle, tangents, _NAMING, precision)
    case, spec = oracle.case, oracle.case.spec
    of_backward = {
        name: attr.default
        for name, attr in spec.attrs.items()
        if not (
            attr.required
            or spec.reference.parameters.takes(name)
            or same_attr(attr.default, case.attrs[name])
        )
    }
    if of_backward:
        plain = TangentOracle(Oracle(replace(case, attrs=case.attrs | of_backward)), tuple(oracle.tangents))
        if defined := defined_derivatives(plain, reply.outputs):
            yield judge_defined(defined, BY_COTANGENT, tangents, _NAMING, precision)


def _all_pass(outcomes: list[Outcome]) -> bool:
    return all(outcome.status == "pass" for outcome in outcomes)


_ask = partial(ask, TANGENT, lambda _: {})
CHECK = Check("jvp", grad.CHECK.applies, _ask, partial(judge, _judge), TANGENT, is_default=False)
