"""Tensors past 2^31 elements, where 32-bit offsets wrap. It takes gigabytes, so it runs only when named.

A small case is repeated along its first axis, so that the small case's reference judges the whole.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from optest._backend.messages import Reply, Tiling
from optest._cases.recipe import PLAIN_VALUES, Recipe
from optest._checks import output
from optest._checks._comparing import nearest_to_limit
from optest._checks._target import Target
from optest._errors import SpecFault
from optest._oracle.oracle import Oracle
from optest._oracle.reference import call_reference, plain
from optest._result import Decided, Verdict

OPT_IN = True
ELEMENTS = 2**31
_WIDTH = 65  # Odd, so that an offset that wraps lands on other values.


def applies(recipe: Recipe, dtype: str) -> bool:
    is_plain = recipe.values == PLAIN_VALUES and not (recipe.layouts or recipe.varied)
    has_reference = recipe.spec.reference and not recipe.spec.random
    return (
        bool(has_reference)
        and is_plain
        and recipe.entry is recipe.spec.cases[0]
        and _WIDTH in recipe.extents.values()
    )


def begin(oracle: Oracle, target: Target) -> Callable[[], Verdict]:
    """Nothing is submitted ahead: two backends at once would need twice the memory."""
    return lambda: _check(oracle, target)


def _check(oracle: Oracle, target: Target) -> Verdict:
    case = oracle.case
    target.require(case, gradient=False)
    if not (batched := _batched_inputs(oracle)):
        return Verdict("inconclusive", message="the op does not treat the first axis as a batch")
    count = ELEMENTS // max(case.inputs[name].size for name in batched) + 2
    reply = target.send(oracle, tiling=Tiling(batched, count))
    precision, verdicts = target.precision(case.spec.op, gradient=False), []
    for place, outputs in zip(
        ("first", "last", "first odd"), [reply.outputs, *reply.more_outputs], strict=False
    ):
        try:
            verdicts.append(output.judge(oracle, Reply(outputs), precision))
        except Decided as decided:
            decided.verdict.message = (
                f"in the {place} of {count:,} copies of the case, {decided.verdict.message}"
            )
            raise
    return nearest_to_limit(verdicts)


def _batched_inputs(oracle: Oracle) -> tuple[str, ...]:
    """The inputs which, given twice over, give the outputs twice over."""
    arrays = {
        name: array for name, array in oracle.inputs.items() if isinstance(array, np.ndarray) and array.ndim
    }
    first = next(iter(arrays.values()), np.empty(0))
    alike = tuple(
        name for name, array in arrays.items() if (array.ndim, len(array)) == (first.ndim, len(first))
    )
    return next((names for names in (alike, alike[:1]) if names and _repeats(oracle, names)), ())


def _repeats(oracle: Oracle, names: tuple[str, ...]) -> bool:
    def twice(array: Any) -> np.ndarray:
        return np.concatenate([plain(array)] * 2)

    try:
        doubled = call_reference(
            oracle.case, oracle.inputs | {n: twice(oracle.inputs[n]) for n in names}, oracle.case.attrs
        )
        pairs = [(plain(doubled[name]), twice(oracle.answers[name])) for name in oracle.case.spec.outputs]
    except (SpecFault, ValueError):
        return False
    return all(
        got.shape == due.shape and np.allclose(got, due, 1e-9, 0, equal_nan=True) for got, due in pairs
    )
