"""Calls of a model's size, large in every extent at once. They take seconds each, so it runs only when named.

The kernel gets the whole call. The reference gets some rows of each axis whose rows are independent.
"""

import re
from functools import partial
from typing import Any

import numpy as np

from optest._backend.messages import Blank, Fetch, Reply
from optest._backend.target import Target
from optest._base.operands import arrays_of, map_operands, with_arrays
from optest._base.result import Outcome, inconclusive
from optest._cases.case import Case, CaseSource
from optest._checks import Check, output
from optest._checks._big_cases import MOST_JUDGED, big_cases
from optest._checks._outcomes import caught, combined, faults_in
from optest._checks._tensors import check_form
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER
from optest._oracle.rows import Rows, independent_rows, taken, with_rows
from optest._trace.arithmetic import Precision

_FEWEST_ROWS, _MOST_ROWS = 4, 256


class _Outline:
    """A case's independent axes, and the shapes and dtypes of its outputs."""

    def __init__(self, case: Case) -> None:
        self.axes = independent_rows(case, _FEWEST_ROWS)
        few = Oracle(_sample(case, {rows: np.arange(min(rows.length, _FEWEST_ROWS)) for rows in self.axes}))
        shapes = {label: list(tensor.shape) for label, tensor in arrays_of(few.expected).items()}
        for rows in self.axes:
            for label, axis in rows.outputs:
                shapes[label][axis] = rows.length
        blanks = (Blank(tuple(shapes[label]), one.dtype) for label, one in arrays_of(few.expected).items())
        self.due = with_arrays(few.expected, blanks)


def _applies(case: CaseSource) -> bool:
    return bool(case.recipe and not case.recipe.is_error and case.spec.reference and not case.spec.random)


def _outline(oracle: Oracle) -> _Outline:
    if _Outline not in oracle.shared:
        oracle.shared[_Outline] = _Outline(oracle.case)
    return oracle.shared[_Outline]


def _ask(oracle: Oracle, target: Target) -> Fetch:
    """Nothing is submitted ahead: two backends at once would need twice the memory."""
    blanks = {name: _outline(oracle).due[name] for name in oracle.case.spec.outputs}
    return lambda: target.submit(oracle, blanks=blanks)()


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    case, outline = oracle.case, _outline(oracle)
    changed = {name + AFTER: got for name, got in reply.inputs_after.items() if name + AFTER in outline.due}
    tensors = reply.outputs | changed
    forms = [
        fault
        for name in tensors
        for fault in caught(check_form, name, name, tensors[name], outline.due[name])
    ]
    if forms or not tensors:
        return combined([*reply.flaws, *forms])
    chosen = _chosen_rows(case, outline, arrays_of(tensors))
    sample = Oracle(_sample(case, chosen))
    for rows, own in chosen.items():
        tensors = taken(tensors, rows.outputs, own)
    outputs = {name: tensors[name] for name in reply.outputs}
    after = {name.removesuffix(AFTER): tensors[name] for name in changed}
    outcome = output.CHECK.judge(sample, Reply(outputs, after), precision)
    oracle.shares |= sample.shares
    if outcome.status != "fail":
        return combined([*reply.flaws, outcome])
    confirmed = {rows.inputs for rows in independent_rows(sample.case, _MOST_ROWS)}
    if not confirmed.issuperset(rows.inputs for rows in chosen):
        raise inconclusive("the rows depend on each other after all, so a sample of them cannot be judged")
    faults = faults_in(outcome, "in a sample of its rows" if chosen else "")
    return combined([*reply.flaws, *map(partial(_placed_in_whole, chosen), faults)])


def _sample(case: Case, chosen: dict[Rows, Any]) -> Case:
    for rows, own in chosen.items():
        case = with_rows(case, rows, own)
    return case


def _chosen_rows(case: Case, outline: _Outline, got: dict[str, np.ndarray]) -> dict[Rows, np.ndarray]:
    """The ends, one from each stretch between them, and those where a NaN or a lost tile would be."""
    counts = {rows: min(rows.length, _MOST_ROWS) for rows in outline.axes}
    while _elements(case, got, counts) > MOST_JUDGED and max(counts.values(), default=0) > _FEWEST_ROWS:
        counts[max(counts, key=counts.__getitem__)] //= 2
    rng, extremes, chosen = case.rng("rows"), map_operands(_extremes, got), {}
    for rows, count in counts.items():
        spread = ((np.arange(count) + rng.random(count)) * rows.length / count).astype(int)
        suspects = [index[axis] for label, axis in rows.outputs for index in extremes[label]]
        if count < rows.length:
            chosen[rows] = np.unique([0, rows.length - 1, *spread, *suspects])
    return chosen


def _elements(case: Case, got: dict[str, np.ndarray], counts: dict[Rows, int]) -> float:
    inputs, outputs = (
        {label: float(array.size) for label, array in own.items()} for own in (case.arrays, got)
    )
    for rows, count in counts.items():
        for sizes, places in (inputs, rows.inputs), (outputs, rows.outputs):
            for label, _ in places:
                sizes[label] *= count / rows.length
    return sum(inputs.values()) + sum(outputs.values())


def _extremes(array: np.ndarray) -> tuple[Any, ...]:
    """The indices of the largest and the smallest in size. Without its sign, a float's bits are in order."""
    sizes = array.view(f"u{array.itemsize}") << 1
    return (
        tuple(np.unravel_index(at, array.shape) for at in (sizes.argmax(), sizes.argmin()))
        if array.size
        else ()
    )


def _placed_in_whole(chosen: dict[Rows, np.ndarray], fault: Outcome) -> Outcome:
    def moved(match: re.Match[str]) -> str:
        index = list(map(int, match[3].split(", ")))
        for rows, own in chosen.items():
            for axis in (axis for label, axis in rows.outputs if label == match[1] and axis < len(index)):
                index[axis] = int(own[index[axis]])
        return f"{match[1]}{match[2]}{index}"

    fault.message = re.sub(r"(\S+?)( at |, in row )\[([\d, ]+)\]", moved, fault.message or "")
    fault.pattern = None if chosen else fault.pattern  # It would speak of the sample's rows.
    return fault


CHECK = Check("big", _applies, _ask, _judge, is_default=False, cases=big_cases)
