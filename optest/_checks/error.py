"""Calls that the op must refuse."""

from collections.abc import Callable

from optest._backend.messages import Reply
from optest._cases.recipe import Recipe
from optest._checks._target import Target, blanks_like_input
from optest._oracle.oracle import Oracle
from optest._result import Decided, Verdict, unsupported
from optest._spec.model import ErrorSpec


def applies(recipe: Recipe, dtype: str) -> bool:
    return isinstance(recipe.entry, ErrorSpec)


def begin(oracle: Oracle, target: Target) -> Callable[[], Verdict]:
    case, kernel = oracle.case, target.kernel(oracle.case.spec.op)
    assert case.recipe and isinstance(case.recipe.entry, ErrorSpec)
    target.require(case, gradient=False)
    if kernel and not kernel.options.rejects:
        raise unsupported("rejects is not set, so error cases are not sent")
    entry = case.recipe.entry
    fetch = target.submit(oracle, raises=tuple(entry.raises), blanks=blanks_like_input(case))
    return lambda: _judge(entry, fetch)


def _judge(entry: ErrorSpec, fetch: Callable[[], Reply]) -> Verdict:
    try:
        fetch()
    except Decided as decided:
        if decided.verdict.symptom != "not refused" or not entry.may_accept:
            raise
        return Verdict("inconclusive", message="the call was accepted, which the spec allows")
    return Verdict("pass")
