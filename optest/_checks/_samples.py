"""Judging a large call by some rows of each axis whose rows are independent."""

import math
import re
from typing import Any

import numpy as np

from optest._backend.messages import Blank
from optest._base.operands import arrays_of, map_operands, with_arrays
from optest._base.result import Outcome, inconclusive
from optest._cases.case import Case
from optest._checks._outcomes import faults_in
from optest._oracle.oracle import Oracle
from optest._oracle.rows import Rows, independent_rows, with_rows

_FEWEST_ROWS, _MOST_ROWS = 4, 256


class Outline:
    """A case's independent axes, and the shapes and dtypes of its outputs."""

    def __init__(self, case: Case) -> None:
        self.axes = independent_rows(case, _FEWEST_ROWS)
        few = Oracle(sample_of(case, {rows: np.arange(min(rows.length, _FEWEST_ROWS)) for rows in self.axes}))
        shapes = {label: list(tensor.shape) for label, tensor in arrays_of(few.expected).items()}
        for rows in self.axes:
            for label, axis in rows.outputs:
                shapes[label][axis] = rows.length
        blanks = (Blank(tuple(shapes[label]), one.dtype) for label, one in arrays_of(few.expected).items())
        self.due = with_arrays(few.expected, blanks)


def outline_of(oracle: Oracle) -> Outline:
    if Outline not in oracle.shared:
        oracle.shared[Outline] = Outline(oracle.case)
    return oracle.shared[Outline]


def sample_of(case: Case, chosen: dict[Rows, Any]) -> Case:
    for rows, own in chosen.items():
        case = with_rows(case, rows, own)
    return case


def chosen_rows(
    case: Case, outline: Outline, got: dict[str, np.ndarray], most: int
) -> dict[Rows, np.ndarray]:
    """The ends, one from each stretch between them, and those where a NaN or a lost tile would be."""
    counts = {rows: min(rows.length, _MOST_ROWS) for rows in outline.axes}
    while (
        _elements(case, arrays_of(outline.due), counts) > most
        and max(counts.values(), default=0) > _FEWEST_ROWS
    ):
        counts[max(counts, key=counts.__getitem__)] //= 2
    rng, extremes, chosen = case.rng("rows"), map_operands(_extremes, got), {}
    for rows, count in counts.items():
        spread = ((np.arange(count) + rng.random(count)) * rows.length / count).astype(int)
        suspects = [index[axis] for label, axis in rows.outputs for index in extremes.get(label, ())]
        if count < rows.length:
            chosen[rows] = np.unique([0, rows.length - 1, *spread, *suspects])
    return chosen


def _elements(case: Case, due: dict[str, Blank], counts: dict[Rows, int]) -> float:
    inputs, outputs = (
        {label: float(math.prod(one.shape)) for label, one in own.items()} for own in (case.arrays, due)
    )
    for rows, count in counts.items():
        for sizes, places in (inputs, rows.inputs), (outputs, rows.outputs):
            for label, _ in places:
                sizes[label] *= count / rows.length
    return sum(inputs.values()) + sum(outputs.values())


def _extremes(array: np.ndarray) -> tuple[Any, ...]:
    """The indices of the largest and the smallest in size. Without its sign, a float's bits are in order."""
    sizes = np.abs(array) if np.iscomplexobj(array) else array.view(f"u{array.itemsize}") << 1
    return (
        tuple(np.unravel_index(at, array.shape) for at in (sizes.argmax(), sizes.argmin()))
        if array.size
        else ()
    )


def _in_whole(chosen: dict[Rows, np.ndarray], fault: Outcome) -> Outcome:
    def moved(match: re.Match[str]) -> str:
        index = list(map(int, match[3].split(", ")))
        for rows, own in chosen.items():
            for axis in (
                axis for label, axis in rows.outputs + rows.inputs if label == match[1] and axis < len(index)
            ):
                index[axis] = int(own[index[axis]])
        return f"{match[1]}{match[2]}{index}"

    fault.message = re.sub(r"(\S+?)( at |, in row )\[([\d, ]+)\]", moved, fault.message or "")
    fault.pattern = None if chosen else fault.pattern  # It would speak of the sample's rows.
    return fault


def of_whole(
    oracle: Oracle, sample: Oracle, chosen: dict[Rows, np.ndarray], outcome: Outcome
) -> list[Outcome]:
    """What a sample's outcome says of the whole call."""
    oracle.shares |= sample.shares
    if outcome.status != "fail":
        return [outcome]
    confirmed = {rows.inputs for rows in independent_rows(sample.case, _MOST_ROWS)}
    if not confirmed.issuperset(rows.inputs for rows in chosen):
        raise inconclusive("the rows depend on each other after all, so a sample of them cannot be judged")
    return [
        _in_whole(chosen, fault) for fault in faults_in(outcome, "in a sample of its rows" if chosen else "")
    ]
