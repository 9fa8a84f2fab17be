"""Calls that the op must refuse."""

from optest._backend.messages import Fetch, Reply
from optest._backend.target import Target, blanks_like_input
from optest._base.result import Outcome, failure, inconclusive, unsupported
from optest._cases.case import CaseSource
from optest._checks import Check
from optest._oracle.oracle import Oracle
from optest._spec.model import ErrorSpec
from optest._trace.arithmetic import Precision


def _applies(case: CaseSource) -> bool:
    return case.recipe is not None and case.recipe.is_error


def _ask(oracle: Oracle, target: Target) -> Fetch:
    kernel = target.kernel(oracle.case.spec.op)
    if kernel and not kernel.options.rejects:
        raise unsupported("rejects is not set, so error cases are not sent")
    return target.submit(oracle, raises=tuple(_entry(oracle).raises), blanks=blanks_like_input(oracle.case))


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    entry = _entry(oracle)
    if reply.was_refused:
        return Outcome("pass")
    if entry.may_accept:
        raise inconclusive("the call was accepted, which the spec allows")
    raise failure("not refused", f"the kernel accepted a call that must raise {' or '.join(entry.raises)}")


def _entry(oracle: Oracle) -> ErrorSpec:
    recipe = oracle.case.recipe
    assert recipe and isinstance(recipe.entry, ErrorSpec)
    return recipe.entry


CHECK = Check("error", _applies, _ask, _judge)
