"""The gradient kernel, against the derivative of the reference or the spec's `grad_reference`."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._backend.messages import Call, Fetch, Reply
from optest._backend.target import Target
from optest._base.dtypes import as_wide
from optest._base.operands import (
    RowSparse,
    arrays_of,
    densified,
    map_operands,
    operand_name,
    same_operands,
    with_arrays,
)
from optest._base.result import FORWARD_SYMPTOM, FROZEN_SYMPTOM, CheckEnded, Outcome, failure, inconclusive
from optest._cases.case import Case
from optest._cases.recipe import ABSENT, PLAIN_VALUES
from optest._checks import Check, output
from optest._checks._advice import passes_sharply, with_advice
from optest._checks._batches import submit_batches
from optest._checks._canonical import (
    fits,
    pulled_back,
    require_derivative,
    through_canonical,
    unless_unsettled,
)
from optest._checks._mismatch import measured, wrong_values
from optest._checks._outcomes import answer_of, caught, combined, faults_in, judge_every, worst_first
from optest._checks._tensors import check_form, check_values, has_values
from optest._checks._twin import submit_twin
from optest._oracle.canonical import canonical_oracle
from optest._oracle.defined import defined_gradients
from optest._oracle.differences import SlopeTest
from optest._oracle.gradient import GradientJudge
from optest._oracle.hermitian import on_lower_triangles
from optest._oracle.objective import Objective, objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.witness import witness_of
from optest._trace.arithmetic import Precision

_TITLE = "the gradient of {}"
_UNSTEADY = "the outputs change from call to call, so no cotangent can be fitted to their canonical forms"
_SMALL = 1 << 14  # Elements.
_MOST_WITH_EVERY_SUBSET = 4  # Inputs.


def submit_gradient(oracle: Oracle, target: Target, **details: Any) -> Fetch:
    return target.executor.submit(_call(oracle, target, **details))


def _call(oracle: Oracle, target: Target, **details: Any) -> Call:
    """By default with the case's own cotangents, for every differentiable input."""
    if "leading" not in details:
        details["leading"] = objective_of(oracle).cotangents
    return target.call(oracle, role=GRADIENT, **{"needs": oracle.case.differentiable} | details)


def _ask(oracle: Oracle, target: Target) -> Fetch:
    if not (needs := oracle.case.needs or oracle.case.differentiable):
        raise inconclusive("no input of this case is differentiable")
    if oracle.case.spec.canonical:
        return _ask_through_canonical(oracle, target, needs)
    decoy = oracle.decoy and _call(oracle.decoy, target)
    return _submit(oracle, target, _call(oracle, target, needs=needs, decoy=decoy, repeat=True))


def _ask_through_canonical(oracle: Oracle, target: Target, needs: tuple[str, ...]) -> Fetch:
    """The cotangents depend on which of the right answers the kernel gives, so it is asked for that first."""
    require_derivative(oracle)
    decoy = oracle.decoy if oracle.decoy and not caught(require_derivative, oracle.decoy) else None
    fetch_own, fetch_decoy = target.submit(oracle), decoy and target.submit(decoy)

    def for_outputs(own: Oracle, outputs: dict[str, Any], **details: Any) -> Call:
        return _call(own, target, leading=pulled_back(own, outputs).cotangents, **details)

    def fetch() -> Reply:
        first, other = fetch_own(), answer_of(fetch_decoy).outputs if fetch_decoy else {}
        if ended := caught(pulled_back, oracle, first.outputs):
            reply = Reply(flaws=[*first.flaws, *ended], forwards=[Reply(first.outputs, first.inputs_after)])
            drop_judged_forwards(reply, output.judged_replies(oracle, target))
            return reply
        earlier = for_outputs(decoy, other) if decoy and not caught(pulled_back, decoy, other) else None
        call = for_outputs(oracle, first.outputs, needs=needs, decoy=earlier, repeat=True)
        reply = _submit(oracle, target, call)()
        # Under autodiff a kernel may take another path, and give another of the right answers.
        if not (fits(oracle, reply.outputs, call.leading) or caught(pulled_back, oracle, reply.outputs)):
            call = for_outputs(oracle, reply.outputs, needs=needs, decoy=earlier, repeat=True)
            reply = _submit(oracle, target, call)()
        for one in (reply, *reply.further):
            own, sent = (decoy, earlier) if one.is_decoy else (oracle, call)
            if own and not one.derivatives:  # A kernel may refuse where there is no derivative.
                one.flaws = unless_unsettled(own, one.flaws)
            elif own and sent and not fits(own, one.outputs, sent.leading):
                one.derivatives = {}
                one.flaws.append(Outcome("inconclusive", message=_UNSTEADY))
        return reply

    return fetch


def _submit(oracle: Oracle, target: Target, call: Call) -> Fetch:
    """With the further calls that go with it."""
    fetch_all, add_batch_faults = target.executor.submit(call), submit_batches(oracle, target, call)
    consult_twin = submit_twin(oracle, target, call.needs)
    submit = partial(submit_gradient, oracle, target, leading=call.leading)
    fetches = {some: submit(needs=some) for some in _subsets(oracle.case, target, call.needs)}

    def fetch() -> Reply:
        reply = fetch_all()
        add_batch_faults(reply)
        consult_twin(reply)
        reply.further += [_for_subset(some, fetch_some, reply) for some, fetch_some in fetches.items()]
        drop_judged_forwards(reply, output.judged_replies(oracle, target))
        return reply

    return fetch


def _subsets(case: Case, target: Target, needs: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Where a kernel can tell that inputs are frozen. A case that is costly or has views gets one of them."""
    kernel = target.kernel(case.spec.op, GRADIENT)
    if not (kernel and (kernel.is_autodiff or "needs" in kernel.parameters.by_keyword)):
        return []
    if len(needs) == 1 or not case.may_freeze:
        return []
    sizes = range(1, len(needs)) if len(needs) <= _MOST_WITH_EVERY_SUBSET else (1, len(needs) - 1)
    subsets = [some for size in sizes for some in combinations(needs, size)]
    is_cheap = case.values == PLAIN_VALUES or max(array.size for array in case.arrays.values()) <= _SMALL
    if case.is_alone or (is_cheap and set(case.layouts.values()) <= {ABSENT}):
        return subsets
    return [subsets[case.rng("needs").integers(len(subsets))]]


def _for_subset(needs: tuple[str, ...], fetch: Fetch, whole: Reply) -> Reply:
    """Without the gradients that are those of the whole, which are judged there."""
    reply = answer_of(fetch)
    known, given = whole.derivatives, reply.derivatives
    reply.derivatives = {name: got for name, got in given.items() if not same_operands({name: got}, known)}
    reply.occasion = f"with gradients wanted only for {' and '.join(needs)}"
    reply.symptom_prefix = FROZEN_SYMPTOM
    return reply


def drop_judged_forwards(reply: Reply, judged: list[Reply]) -> None:
    """A wrong output is then reported once, by the output check if that saw it too."""
    seen = [(one.is_decoy, one) for one in judged]
    for one in (reply, *reply.further):
        forwards, one.forwards = one.forwards, []
        for forward in forwards:
            if not any(is_decoy == one.is_decoy and forward.repeats(other) for is_decoy, other in seen):
                one.forwards.append(forward)
                seen.append((one.is_decoy, forward))


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    return judge_every(partial(_judge_one, precision=precision), oracle, reply)


def _judge_one(oracle: Oracle, reply: Reply, precision: Precision) -> list[Outcome]:
    outcomes, gradients = [], {}
    for forward in reply.forwards:
        own = combined(output.judge_forward(oracle, forward, precision))
        outcomes += faults_in(own, forward.occasion, FORWARD_SYMPTOM)
    for name, got in reply.derivatives.items():
        try:
            gradients[name] = widened_gradient(name, got, oracle.case.inputs[name])
        except CheckEnded as ended:
            outcomes.append(ended.outcome)
            if has_values(got, oracle.case.inputs[name]):
                gradients |= map_operands(as_wide, {name: got})
    if gradients and oracle.case.spec.canonical:
        outcomes += through_canonical(oracle, partial(_judge_forms, oracle, gradients, reply, precision))
    elif gradients:
        outcomes += _judge_values(
            objective_of(oracle), on_lower_triangles(oracle.case.spec, gradients), reply, precision
        )
    return outcomes


def _judge_forms(
    oracle: Oracle, gradients: dict[str, Any], reply: Reply, precision: Precision
) -> list[Outcome]:
    """The gradient of the canonical forms is the kernel's, and what they take from the inputs themselves."""
    require_derivative(oracle)
    direct = pulled_back(oracle, reply.outputs).direct
    gradients = on_lower_triangles(oracle.case.spec, gradients)
    whole = (got + direct.get(label, 0) for label, got in arrays_of(gradients).items())
    objective = objective_of(canonical_oracle(oracle))
    return _judge_values(objective, with_arrays(gradients, map(np.asarray, whole)), reply, precision)


def _judge_values(
    objective: Objective, gradients: dict[str, Any], reply: Reply, precision: Precision
) -> list[Outcome]:
    defined = defined_gradients(objective, reply.outputs, tuple(gradients))
    given = {name: got for name, got in gradients.items() if name in defined.expected}
    outcomes = check_values(objective.oracle, given, defined.expected, precision, defined.budget, _TITLE)
    numeric = arrays_of({name: got for name, got in gradients.items() if name not in given})
    unjudged = {label for label, got in numeric.items() if got.size}
    for test in GradientJudge(objective, precision).tests(numeric, reply.suspects or {}):
        if test.comparison.worst > 1:
            outcome = _explained(test, objective.case.arrays[test.label])
            passes = partial(passes_by_witness, objective, test.label, numeric[test.label])
            outcomes.append(with_advice(outcome, objective.case, precision, passes))
        elif test.judged:
            unjudged.discard(test.label)
            name = operand_name(test.label)
            outcomes.append(Outcome("pass", tensor=name, budget_used=test.comparison.worst))
    if unjudged:
        message = f"no derivative by {', '.join(sorted(unjudged))} can be measured at these inputs"
        outcomes.append(Outcome("inconclusive", message=message))
    return worst_first(outcomes)


def passes_by_witness(objective: Objective, label: str, got: np.ndarray, precision: Precision) -> bool:
    """By the witness, and not merely because anything would."""
    witness = witness_of(objective)
    if not witness.is_confirmed(label):
        return False
    budget = witness.budget(label, precision)
    return passes_sharply(witness.expected(label, witness.is_open(label)), got, budget)


def widened_gradient(name: str, got: Any, due: Any) -> Any:
    """The gradient in float64, once its form is that of its input."""
    title = _TITLE.format(name)
    if not (isinstance(got, RowSparse) and isinstance(due, np.ndarray)):
        check_form(title, name, got, due)
        return map_operands(as_wide, {name: got})[name]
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
    title = f"the {test.part} part of {title}" if test.part else title
    if test.elements is not None or test.comparison.wider:
        return wrong_values(title, name, test.comparison, due.shape, due.dtype, test.elements)
    if test.is_at_ties:
        outcome = measured("the gradient, when equal values move together", name, test.comparison, due.dtype)
        outcome.pattern = "tied elements must share out exactly the whole cotangent"
        return outcome
    return measured(f"{title}, along a random direction", name, test.comparison, due.dtype)


CHECK = Check("grad", lambda case: case.has_gradient, _ask, _judge, GRADIENT)
