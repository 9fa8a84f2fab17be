"""What `jvp` and `grad2` share: calls with a tangent for each input, and the verdict on J·v."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from optest._backend.messages import TANGENT_OF, Call, Fetch, Reply, Role
from optest._backend.target import Target
from optest._base.dtypes import DIFFERENTIABLE, as_wide
from optest._base.operands import arrays_of, map_operands, operand_name
from optest._base.result import FORWARD_SYMPTOM, FROZEN_SYMPTOM, Outcome, inconclusive
from optest._cases.case import Case
from optest._cases.recipe import ABSENT, PLAIN_VALUES
from optest._checks import output
from optest._checks._advice import with_advice
from optest._checks._batches import submit_batches
from optest._checks._mismatch import measured, wrong_values
from optest._checks._outcomes import answer_of, caught, combined, faults_in, judge_every, worst_first
from optest._checks._tensors import check_form, has_values
from optest._checks.grad import drop_judged_forwards
from optest._oracle.defined_tangent import DefinedDerivatives
from optest._oracle.differences import SlopeTest
from optest._oracle.oracle import Oracle
from optest._oracle.tangent import TangentOracle, tangent_oracle
from optest._oracle.tangent_judge import TangentJudge
from optest._trace.arithmetic import Precision

Judge = Callable[[TangentOracle, Reply, Precision], list[Outcome]]
Naming = Callable[[str], tuple[str, str]]  # From a label to the tensor's name and title.


def ask(role: Role, cotangents: Callable[[TangentOracle], Any], oracle: Oracle, target: Target) -> Fetch:
    case = oracle.case

    def call_for(own: Oracle, needs: tuple[str, ...], **details: Any) -> Call:
        derived = tangent_oracle(own, needs)
        layouts = case.layouts | {TANGENT_OF + name: layout for name, layout in case.layouts.items()}
        details |= {"tangents": derived.tangents, "leading": cotangents(derived), "layouts": layouts}
        return target.call(own, role=role, needs=needs, **details)

    if not (needs := case.needs or case.differentiable):
        raise inconclusive("no input of this case is differentiable")
    oracle.expected  # noqa: B018 - a fault in the reference must not be blamed on the kernel
    call = call_for(oracle, needs, decoy=oracle.decoy and call_for(oracle.decoy, needs), repeat=True)
    fetch_all, add_batch_faults = target.executor.submit(call), submit_batches(oracle, target, call)
    alone = {name: target.executor.submit(call_for(oracle, (name,))) for name in _alone(case, target, call)}

    def fetch() -> Reply:
        reply = fetch_all()
        add_batch_faults(reply)
        for name, fetch_one in alone.items():
            occasion = f"with only {name} differentiated"
            own = replace(answer_of(fetch_one), needs=(name,), occasion=occasion)
            reply.further.append(replace(own, symptom_prefix=FROZEN_SYMPTOM))
        drop_judged_forwards(reply, output.judged_replies(oracle, target))
        return reply

    return fetch


def _alone(case: Case, target: Target, call: Call) -> tuple[str, ...]:
    """Autodiff has other paths for constants. Each input takes an oracle of its own, so few are asked for."""
    kernel, needs = target.kernel(case.spec.op, call.role), call.needs
    is_plain = case.is_alone or (case.values == PLAIN_VALUES and set(case.layouts.values()) <= {ABSENT})
    if not (kernel and kernel.is_autodiff and is_plain and len(needs) > 1):
        return ()
    return needs if case.is_alone else (needs[case.rng("needs").integers(len(needs))],)


def judge(of_derivatives: Judge, oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    def judge_one(own: Oracle, answer: Reply) -> list[Outcome]:
        outcomes = []
        for forward in answer.forwards:
            found = combined(output.judge_forward(own, forward, precision))
            outcomes += faults_in(found, forward.occasion, FORWARD_SYMPTOM)
        if answer.derivatives:
            derived = tangent_oracle(own, answer.needs or own.case.needs or own.case.differentiable)
            outcomes += worst_first(of_derivatives(derived, answer, precision))
        return outcomes

    return judge_every(judge_one, oracle, reply)


def readable(got: Mapping[str, Any], due: Mapping[str, Any], naming: Naming) -> tuple[Any, list[Outcome]]:
    """By label and widened, those that can be compared; and the faults in their forms."""
    arrays, faults = dict[str, np.ndarray](), []
    for name, own in got.items():
        if all(one.dtype.name in DIFFERENTIABLE for one in arrays_of({name: due[name]}).values()):
            tensor, title = naming(name)
            faults += caught(check_form, title, tensor, own, due[name])
            arrays |= arrays_of(map_operands(as_wide, {name: own})) if has_values(own, due[name]) else {}
    return arrays, faults


def judge_tangents(
    oracle: TangentOracle, tangents: Mapping[str, np.ndarray], naming: Naming, precision: Precision
) -> list[Outcome]:
    """By the outputs' labels."""

    def passes(label: str, other: Precision) -> bool:
        return TangentJudge(oracle, other).passes_sharply(label, tangents[label])

    tests, due = TangentJudge(oracle, precision).tests(tangents), arrays_of(oracle.primal.expected)
    return outcomes_of(
        tests, {label: due[label] for label in tangents}, naming, oracle.case, precision, passes
    )


def judge_defined(
    defined: DefinedDerivatives, prefix: str, got: Mapping[str, Any], naming: Naming, precision: Precision
) -> list[Outcome]:
    tests, due = [], {label: defined.case.arrays.get(label, one) for label, one in got.items()}
    for label, array in got.items():
        if array.size and (expected := defined.expected(prefix + label)):
            comparison = expected.compare(array, budget := defined.budget(expected, precision))
            if comparison.worst > 1 or not expected.why_blind(comparison, budget):
                tests.append(SlopeTest(label, comparison, np.arange(array.size)))
                due[label] = expected
    return outcomes_of(tests, due, naming, defined.case, precision, lambda *_: False)


def outcomes_of(
    tests: Iterable[SlopeTest],
    due: Mapping[str, Any],
    naming: Naming,
    case: Case,
    precision: Precision,
    passes: Callable[[str, Precision], bool],
) -> list[Outcome]:
    """`due` holds the shape and dtype of all that was to be judged, by label."""
    outcomes, unjudged = [], {label for label, one in due.items() if 0 not in one.shape}
    for test in tests:
        if test.comparison.worst > 1:
            outcome = _explained(test, due[test.label], *naming(test.label))
            outcomes.append(with_advice(outcome, case, precision, partial(passes, test.label)))
        elif test.judged:
            unjudged.discard(test.label)
            outcomes.append(Outcome("pass", tensor=naming(test.label)[0], budget_used=test.comparison.worst))
    if unjudged:
        titles = " and ".join(naming(label)[1] for label in sorted(unjudged))
        outcomes.append(Outcome("inconclusive", message=f"{titles} cannot be measured at these inputs"))
    return outcomes


def named_by(role: Role) -> Naming:
    return lambda label: (operand_name(label), role.title.format(label))


def _explained(test: SlopeTest, due: Any, name: str, title: str) -> Outcome:
    title = f"the {test.part} part of {title}" if test.part else title
    if test.elements is not None or test.comparison.wider:
        return wrong_values(title, name, test.comparison, due.shape, due.dtype, test.elements)
    way = "when equal values move together" if test.is_at_ties else "along a random direction"
    return measured(f"{title}, {way}", name, test.comparison, due.dtype)
