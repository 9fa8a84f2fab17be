"""Tensors past 2^31 elements, where 32-bit offsets wrap. It takes gigabytes, so it runs only when named.

A small case is repeated along its first axis, so that the small case's reference judges the whole.
"""

from functools import partial
from typing import Any

import numpy as np

from optest._backend.messages import Fetch, Reply
from optest._backend.target import Target
from optest._backend.tiles import run_tiled
from optest._base.errors import SpecFault
from optest._base.result import Outcome, inconclusive
from optest._cases.case import CaseSource
from optest._cases.recipe import PLAIN_VALUES
from optest._checks import Check, output
from optest._checks._outcomes import combined, faults_in
from optest._oracle.arithmetic import Precision
from optest._oracle.oracle import Oracle
from optest._oracle.reference import call_reference, plain

ELEMENTS = 2**31
_WIDTH = 65  # Odd, so that an offset that wraps lands on other values.


def _applies(case: CaseSource) -> bool:
    spec, recipe = case.spec, case.recipe
    if recipe is None or not spec.reference or spec.random:
        return False
    is_plain = recipe.values == PLAIN_VALUES and not (recipe.layouts or recipe.varied)
    return is_plain and recipe.entry is spec.cases[0] and _WIDTH in recipe.extents.values()


def _ask(oracle: Oracle, target: Target) -> Fetch:
    """Nothing is submitted ahead: two backends at once would need twice the memory."""
    procedure = partial(run_tiled, *_tiling(oracle))
    return lambda: target.submit(oracle, procedure=procedure)()


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    outcomes = []
    for place, copy in zip(("first", "last", "oddest"), [reply, *reply.more], strict=True):
        outcome = output.CHECK.judge(oracle, Reply(copy.outputs), precision)
        if outcome.status == "fail":
            outcomes += faults_in(outcome, f"in the {place} of {_tiling(oracle)[1]:,} copies of the case")
        else:
            outcomes.append(outcome)
    return combined(outcomes)


def _tiling(oracle: Oracle) -> tuple[tuple[str, ...], int]:
    """The inputs to repeat, and how often."""
    if not (batched := _batched_inputs(oracle)):
        raise inconclusive("the op does not treat the first axis as a batch")
    return batched, ELEMENTS // max(oracle.case.inputs[name].size for name in batched) + 2


def _batched_inputs(oracle: Oracle) -> tuple[str, ...]:
    """The inputs which, given twice over, give the outputs twice over."""
    arrays = {name: array for name, array in oracle.inputs.items() if isinstance(array, np.ndarray)}
    sizes = {name: (array.ndim, len(array)) for name, array in arrays.items() if array.ndim}
    alike = tuple(name for name, size in sizes.items() if size == next(iter(sizes.values())))
    return next((names for names in (alike, alike[:1]) if names and _repeats(oracle, names)), ())


def _repeats(oracle: Oracle, names: tuple[str, ...]) -> bool:
    def twice(array: Any) -> np.ndarray:
        return np.concatenate([plain(array)] * 2)

    try:
        inputs = oracle.inputs | {name: twice(oracle.inputs[name]) for name in names}
        doubled = call_reference(oracle.case, inputs, oracle.case.attrs)
        pairs = [(plain(doubled[name]), twice(oracle.answers[name])) for name in oracle.case.spec.outputs]
    except (SpecFault, ValueError):
        return False
    return all(a.shape == b.shape and np.allclose(a, b, 1e-9, 0, equal_nan=True) for a, b in pairs)


CHECK = Check("huge", _applies, _ask, _judge, is_default=False)
