"""The gradient of a gradient.

The gradients for a cotangent w, times their own cotangents v, add up to w·(J·v). So the derivative by w is
the tangent J·v, and that by the inputs is the ordinary gradient of this tangent.
"""

from functools import partial
from typing import Any

from optest._backend.messages import Reply
from optest._backend.options import DOUT
from optest._backend.second import SECOND, cotangent_names
from optest._base.operands import RowSparse, densified, operand_name
from optest._base.result import Outcome, inconclusive
from optest._checks import Check, grad
from optest._checks._derivatives import (
    ask,
    judge,
    judge_defined,
    judge_tangents,
    named_by,
    outcomes_of,
    readable,
)
from optest._checks._outcomes import caught
from optest._oracle.defined_tangent import BY_COTANGENT, defined_derivatives
from optest._oracle.gradient import GradientJudge
from optest._oracle.hermitian import on_lower_triangles
from optest._oracle.objective import objective_of
from optest._oracle.tangent import TangentOracle
from optest._trace.arithmetic import Precision

_BY_INPUT = named_by(SECOND)


def _judge(oracle: TangentOracle, reply: Reply, precision: Precision) -> list[Outcome]:
    _require_plain_outputs(oracle)
    case, names = oracle.case, cotangent_names(oracle.case.spec.grad_outputs)

    def by_cotangent(label: str) -> tuple[str, str]:
        name = operand_name(label)
        return DOUT, SECOND.title.format(names[name] + label.removeprefix(name))

    given = {name: _dense(name, reply.derivatives[name], case.inputs[name]) for name in oracle.tangents}
    seconds, faults = readable(given, case.inputs, _BY_INPUT)
    seconds = on_lower_triangles(case.spec, seconds)
    given = {name: reply.derivatives[own] for name, own in names.items()}
    tangents, more_faults = readable(given, oracle.primal.expected, by_cotangent)
    outcomes = faults + more_faults
    if defined := defined_derivatives(oracle, reply.outputs):
        outcomes += judge_defined(defined, "", seconds, _BY_INPUT, precision)
        return outcomes + judge_defined(defined, BY_COTANGENT, tangents, by_cotangent, precision)
    objective = objective_of(oracle)

    def passes(label: str, other: Precision) -> bool:
        return grad.passes_by_witness(objective, label, seconds[label], other)

    has_weight = objective.weights.any() or not objective.weights.size
    tests = GradientJudge(objective, precision).tests(seconds, {}) if has_weight else []
    if any(test.comparison.worst > 1 for test in tests) and oracle.has_open_choice:
        tests = []
    due = {label: case.arrays[label] for label in seconds}
    outcomes += outcomes_of(tests, due, _BY_INPUT, case, precision, passes)
    return outcomes + judge_tangents(oracle, tangents, by_cotangent, precision)


def _dense(name: str, got: Any, due: Any) -> Any:
    is_sparse = isinstance(got, RowSparse) and not caught(grad.widened_gradient, name, got, due)
    return densified(got).astype(got.values.dtype) if is_sparse else got


def _require_plain_outputs(oracle: TangentOracle) -> None:
    if oracle.case.spec.canonical:
        raise inconclusive("second derivatives are not checked through canonical")


def _cotangents(oracle: TangentOracle) -> dict[str, Any]:
    _require_plain_outputs(oracle)
    return objective_of(oracle).cotangents


_ask = partial(ask, SECOND, _cotangents)
CHECK = Check("grad2", grad.CHECK.applies, _ask, partial(judge, _judge), SECOND, is_default=False)
