"""Calls of a model's size, large in every extent at once. They take seconds each, so it runs only when named.

The kernel gets the whole call. The reference gets some rows of each axis whose rows are independent.
"""

from optest._backend.messages import Fetch, Reply
from optest._backend.target import Target
from optest._base.operands import arrays_of
from optest._base.result import Outcome
from optest._cases.case import CaseSource
from optest._checks import Check, output
from optest._checks._big_cases import MOST_JUDGED, big_cases
from optest._checks._outcomes import caught, combined
from optest._checks._samples import chosen_rows, of_whole, outline_of, sample_of
from optest._checks._tensors import check_form
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER
from optest._oracle.rows import taken
from optest._trace.arithmetic import Precision


def _applies(case: CaseSource) -> bool:
    return bool(case.recipe and not case.recipe.is_error and case.spec.reference and not case.spec.random)


def _ask(oracle: Oracle, target: Target) -> Fetch:
    """Nothing is submitted ahead: two backends at once would need twice the memory."""
    blanks = {name: outline_of(oracle).due[name] for name in oracle.case.spec.outputs}
    return lambda: target.submit(oracle, blanks=blanks)()


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    case, outline = oracle.case, outline_of(oracle)
    changed = {name + AFTER: got for name, got in reply.inputs_after.items() if name + AFTER in outline.due}
    tensors = reply.outputs | changed
    forms = [
        fault
        for name in tensors
        for fault in caught(check_form, name, name, tensors[name], outline.due[name])
    ]
    if forms or not tensors:
        return combined([*reply.flaws, *forms])
    chosen = chosen_rows(case, outline, arrays_of(tensors), MOST_JUDGED)
    sample = Oracle(sample_of(case, chosen))
    for rows, own in chosen.items():
        tensors = taken(tensors, rows.outputs, own)
    outputs = {name: tensors[name] for name in reply.outputs}
    after = {name.removesuffix(AFTER): tensors[name] for name in changed}
    outcome = output.CHECK.judge(sample, Reply(outputs, after), precision)
    return combined([*reply.flaws, *of_whole(oracle, sample, chosen, outcome)])


CHECK = Check("big", _applies, _ask, _judge, is_default=False, cases=big_cases)
