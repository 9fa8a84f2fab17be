"""Forward mode: the tangent of each output, against the derivative of the reference."""

from functools import partial

from optest._backend.messages import Reply
from optest._backend.tangent import TANGENT
from optest._base.result import Outcome
from optest._checks import Check, grad
from optest._checks._derivatives import ask, judge, judge_defined, judge_tangents, named_by, readable
from optest._oracle.defined_tangent import BY_COTANGENT, defined_derivatives
from optest._oracle.tangent import TangentOracle
from optest._trace.arithmetic import Precision

_NAMING = named_by(TANGENT)


def _judge(oracle: TangentOracle, reply: Reply, precision: Precision) -> list[Outcome]:
    tangents, faults = readable(reply.derivatives, oracle.primal.expected, _NAMING)
    if not (tangents or faults):
        return [Outcome("inconclusive", message="no output of this case is differentiable")]
    if not (defined := defined_derivatives(oracle, reply.outputs)):
        return faults + judge_tangents(oracle, tangents, _NAMING, precision)
    outcomes = judge_defined(defined, BY_COTANGENT, tangents, _NAMING, precision)
    if not (_all_pass(outcomes) or oracle.case.spec.random):
        # A gradient that is not the derivative, as one scaled by frequency, does not bind forward mode.
        plain = judge_tangents(oracle, tangents, _NAMING, precision)
        outcomes = plain if _all_pass(plain) else outcomes
    return faults + outcomes


def _all_pass(outcomes: list[Outcome]) -> bool:
    return all(outcome.status == "pass" for outcome in outcomes)


_ask = partial(ask, TANGENT, lambda _: {})
CHECK = Check("jvp", grad.CHECK.applies, _ask, partial(judge, _judge), TANGENT, is_default=False)
