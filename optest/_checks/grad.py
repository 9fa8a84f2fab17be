"""The gradient kernel, against the derivative of the reference or the spec's `grad_reference`."""

from functools import partial
from typing import Any

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._backend.messages import Fetch, Reply
from optest._backend.target import Target
from optest._base.operands import RowSparse, arrays_of, densified, map_operands, operand_name
from optest._base.result import CheckEnded, Outcome, failure, inconclusive
from optest._cases.case import Case
from optest._checks import Check
from optest._checks._mismatch import measured, wrong_values
from optest._checks._suspects import submit_twin, suspects_in
from optest._checks._tensors import check_form, check_values, nearest_to_limit
from optest._oracle.arithmetic import Precision
from optest._oracle.defined import defined_gradients
from optest._oracle.gradient import GradientJudge, SlopeTest
from optest._oracle.objective import Objective, objective_of
from optest._oracle.oracle import Oracle

_TITLE = "the gradient of {}"


def submit_gradient(oracle: Oracle, target: Target, **details: Any) -> Fetch:
    """By default with the case's own cotangents, for every differentiable input."""
    defaults = {"leading": objective_of(oracle).cotangents, "needs": oracle.case.differentiable}
    return target.submit(oracle, role=GRADIENT, **defaults | details)


def _ask(oracle: Oracle, target: Target) -> Fetch:
    case, submit = oracle.case, partial(submit_gradient, oracle, target)
    needs = case.needs or case.differentiable
    if not needs:
        raise inconclusive("no input of this case is differentiable")
    fetch_all = submit(needs=needs, decoy=oracle.decoy, repeat=True)
    fetch_twin = submit_twin(objective_of(oracle), target, needs)
    fetch_each = [submit(needs=(name,)) for name in needs] if _asks_for_each(case, target, needs) else []

    def fetch() -> Reply:
        reply = fetch_all()
        reply.suspects = suspects_in(reply, fetch_twin)
        reply.more = (fetch_one() for fetch_one in fetch_each)
        return reply

    return fetch


def _asks_for_each(case: Case, target: Target, needs: tuple[str, ...]) -> bool:
    """A kernel that reads `needs` has a path for each gradient alone. Plain cases try those."""
    kernel = target.kernel(case.spec.op, GRADIENT)
    reads_needs = kernel is not None and "needs" in kernel.parameters.by_keyword
    return reads_needs and len(needs) > 1 and case.is_zero_mean and not case.layouts


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    outcome = _judge_one(objective_of(oracle), reply, precision)
    for other in reply.more:
        _judge_one(objective_of(oracle), other, precision)
    return outcome


def _judge_one(objective: Objective, reply: Reply, precision: Precision) -> Outcome:
    case = objective.case
    gradients = {name: _widened(name, got, case.inputs[name]) for name, got in reply.derivatives.items()}
    defined = defined_gradients(objective, reply.outputs, tuple(gradients))
    outcomes = []
    if defined:
        given = {name: got for name, got in gradients.items() if name in defined}
        outcomes.append(check_values(objective.oracle, given, defined, precision, _TITLE))
    numeric = arrays_of({name: got for name, got in gradients.items() if name not in defined})
    unjudged = {label for label, got in numeric.items() if got.size}
    for test in GradientJudge(objective, precision).tests(numeric, reply.suspects or {}):
        if test.comparison.worst > 1:
            raise CheckEnded(_explained(test, case.arrays[test.label]))
        if test.judged:
            unjudged.discard(test.label)
            name = operand_name(test.label)
            outcomes.append(Outcome("pass", tensor=name, budget_used=test.comparison.worst))
    if unjudged:
        message = f"no derivative by {', '.join(sorted(unjudged))} can be measured at these inputs"
        return Outcome("inconclusive", message=message)
    return nearest_to_limit(outcomes)


def _widened(name: str, got: Any, due: Any) -> Any:
    """The gradient in float64, once its form is that of its input."""
    title = _TITLE.format(name)
    if not (isinstance(got, RowSparse) and isinstance(due, np.ndarray)):
        check_form(title, name, got, due)
        return map_operands(lambda array: array.astype(float), {name: got})[name]
    rows, values = got.rows, got.values
    if got.shape != due.shape or rows.ndim != 1 or values.shape != (len(rows), *due.shape[1:]):
        shapes = f"rows {list(rows.shape)}, values {list(values.shape)} and shape {list(got.shape)}"
        raise failure("shape", f"{title} has {shapes}, for an input of shape {list(due.shape)}", name)
    if values.dtype != due.dtype:
        raise failure("dtype", f"{title} has the dtype {values.dtype}, wanted {due.dtype}", name)
    if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(due)):
        raise failure("form", f"{title} must name rows by whole numbers in [0, {len(due)})", name)
    return densified(got)


def _explained(test: SlopeTest, due: np.ndarray) -> Outcome:
    title, name = _TITLE.format(test.label), operand_name(test.label)
    if test.elements is not None:
        return wrong_values(title, name, test.comparison, due.shape, due.dtype, test.elements)
    if test.is_at_ties:
        outcome = measured("the gradient, when equal values move together", name, test.comparison, due.dtype)
        outcome.pattern = "tied elements must share out exactly the whole cotangent"
        return outcome
    return measured(f"{title}, along a random direction", name, test.comparison, due.dtype)


CHECK = Check("grad", lambda case: case.has_gradient, _ask, _judge, GRADIENT)
