"""The forward kernel's outputs, and the inputs that it is meant to change."""

from functools import partial
from typing import Any

from optest._backend.messages import Blank, Fetch, Reply
from optest._backend.target import Target
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, map_arrays
from optest._base.result import Outcome
from optest._cases.case import CaseSource
from optest._checks import Check
from optest._checks._batches import submit_batches
from optest._checks._canonical import check_canonical
from optest._checks._laws import check_laws, seeds_wanted
from optest._checks._outcomes import caught, faults_in, judge_every, worst_first
from optest._checks._tensors import check_form, check_values, has_values
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER, output_dtype
from optest._trace.arithmetic import Precision


def judged_replies(oracle: Oracle, target: Target) -> list[Reply]:
    """What this check has had from a backend for the case."""
    return oracle.shared.setdefault((__name__, target), [])


def judge_forward(oracle: Oracle, reply: Reply, precision: Precision) -> list[Outcome]:
    """Of one call, with those that differ from it only in their seeds."""
    if not reply.outputs:
        return []
    spec, draws = oracle.case.spec, [reply, *reply.more]
    outcomes, is_readable = _judge_tensors(oracle, reply, precision)
    for draw in draws[1:]:
        own, can_read = _judge_tensors(oracle, draw, precision)
        outcomes += [fault for outcome in own for fault in faults_in(outcome, "with another seed")]
        is_readable &= can_read
    if is_readable and (spec.law or spec.properties):
        try:
            outcomes += check_laws(oracle, [draw.outputs for draw in draws], precision)
        except SpecFault:
            if all(outcome.status != "fail" for outcome in outcomes):  # Else they may have tripped on that.
                raise
    return outcomes


def _applies(case: CaseSource) -> bool:
    return case.recipe is None or not case.recipe.is_error


def _ask(oracle: Oracle, target: Target) -> Fetch:
    oracle.expected  # noqa: B018 - a fault in the reference must not be blamed on the kernel
    decoy = oracle.decoy and target.call(oracle.decoy)
    call = target.call(oracle, decoy=decoy, repeat=True, more_seeds=seeds_wanted(oracle)[1:])
    fetch_reply, add_batch_faults = target.executor.submit(call), submit_batches(oracle, target, call)

    def fetch() -> Reply:
        reply = fetch_reply()
        add_batch_faults(reply)
        judged_replies(oracle, target).extend([reply, *reply.further])
        return reply

    return fetch


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    return judge_every(partial(judge_forward, precision=precision), oracle, reply)


def _judge_tensors(oracle: Oracle, reply: Reply, precision: Precision) -> tuple[list[Outcome], bool]:
    """Also whether each has the form that the spec's own functions expect."""
    has_reference = oracle.case.spec.reference is not None
    changed = {name + AFTER: got for name, got in reply.inputs_after.items()}
    tensors = reply.outputs | {name: got for name, got in changed.items() if name in oracle.expected}
    outcomes, readable = [], {}
    for name, got in tensors.items():
        due = oracle.expected[name] if has_reference else _due(oracle, name, got)
        faults = caught(check_form, name, name.removesuffix(AFTER), got, due)
        outcomes += faults
        if not faults or has_values(got, due):
            readable[name] = got
    is_readable, spec = len(readable) == len(tensors), oracle.case.spec
    if spec.canonical:
        if readable.keys() >= spec.outputs.keys():
            outcomes += worst_first(check_canonical(oracle, readable, precision))
        readable = {name: got for name, got in readable.items() if name not in spec.outputs}
    if has_reference:
        outcomes += worst_first(check_values(oracle, readable, oracle.expected, precision, oracle.budget))
    return outcomes, is_readable


def _due(oracle: Oracle, name: str, got: Any) -> Any:
    """With no reference, the dtype is still known, and so is the shape of an output that is an input."""
    case = oracle.case
    model = case.inputs[case.spec.overwrites[name]] if name in case.spec.overwrites else got
    first = next(iter(arrays_of({name: got}).values()), None)
    dtype = output_dtype(case, name, getattr(first, "dtype", None))
    return map_arrays(lambda array: Blank(array.shape, dtype), model)


CHECK = Check("output", _applies, _ask, _judge)
