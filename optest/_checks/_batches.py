"""The promise of `batch_invariant`: a row has the same bits among other rows, fewer or more of them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from optest._backend.buffers import differing, whereabouts
from optest._backend.messages import Blank, Call, Reply
from optest._backend.target import Target
from optest._base.layouts import OWN
from optest._base.operands import arrays_of, operand_name, with_arrays
from optest._base.result import Outcome
from optest._base.text import counted
from optest._cases.case import Case
from optest._cases.outlines import Outline, shapes_of
from optest._cases.recipe import ABSENT
from optest._checks._outcomes import answer_of, combined, faults_in
from optest._oracle.oracle import Oracle
from optest._oracle.rows import Place, Rows, follows, independent_rows, taken

SYMPTOM = "not batch invariant"
_TELLING_VALUES = ("normal", "same_sign", "offset", "wide", "large")  # Their sums depend on the order.
_COUNTS = (1, 2, 3, 4, 8, 16, 17, 32, 64, 128, 129, 256, 512, 1024, 2048, 4096)
_MOST_ELEMENTS = 1 << 20


def submit_batches(oracle: Oracle, target: Target, call: Call) -> Callable[[Reply], None]:
    """The same call with other rows. What it returns adds their faults to the reply for the call itself."""
    case, kernel = oracle.case, target.kernel(oracle.case.spec.op, call.role)
    is_promised = kernel is not None and kernel.options.batch_invariant and not kernel.is_autodiff
    asked = []
    if is_promised and case.values in _TELLING_VALUES and case.spec.reference and not case.spec.random:
        for rows in _row_axes(oracle):
            for chosen in _choices(
                case, rows, partial(target.domain(case.spec.op, call.role).takes, case.spec)
            ):
                asked.append((rows, chosen, target.executor.submit(_with_rows(call, rows, chosen))))

    def add_faults(reply: Reply) -> None:
        for rows, chosen, fetch in asked:
            other = answer_of(fetch)
            faults = [*other.flaws, *_differences(reply, other, rows, chosen, call)]
            if faults and follows(case, rows, chosen):
                reply.flaws += faults_in(combined(faults), _occasion(rows, len(chosen)))

    return add_faults


def _occasion(rows: Rows, count: int) -> str:
    label, axis = rows.inputs[0]
    change = (
        "its rows reversed" if count == rows.length else f"{counted(count, 'row')} in place of {rows.length}"
    )
    return f"with {change} on axis {axis} of {label}"


def _row_axes(oracle: Oracle) -> list[Rows]:
    """Those of the first input. Its last axis runs along a row, and views may round otherwise than copies."""
    case = oracle.case
    is_contiguous = all(array.flags.c_contiguous for array in case.arrays.values())
    if not (case.arrays and is_contiguous and set(case.layouts.values()) <= {ABSENT, OWN}):
        return []
    label, first = next(iter(case.arrays.items()))
    if Rows not in oracle.shared:
        oracle.shared[Rows] = independent_rows(case, 8)
    return [
        rows
        for rows in oracle.shared[Rows]
        if any((label, axis) in rows.inputs for axis in range(first.ndim - 1))
    ]


def _choices(case: Case, rows: Rows, takes: Callable[..., bool]) -> Iterator[np.ndarray]:
    """The fewest rows that the kernel takes, the most that are cheap, and some other number, in reverse."""

    def fits(count: int) -> bool:
        shapes = _shapes(case.arrays, rows.inputs, count)
        is_cheap = count < rows.length or max(map(math.prod, shapes)) <= _MOST_ELEMENTS
        return is_cheap and takes(shapes_of(with_arrays(case.inputs, map(Outline, shapes))), case.attrs)

    counts = list(filter(fits, sorted({*_COUNTS, rows.length})))
    for count in sorted({counts[0], case.rng("batch").choice(counts), counts[-1]}) if counts else ():
        yield (rows.length - 1 - np.arange(count)) % rows.length


def _shapes(arrays: dict[str, Any], places: tuple[Place, ...], count: int) -> list[tuple[int, ...]]:
    return [
        tuple(count if (label, axis) in places else length for axis, length in enumerate(array.shape))
        for label, array in arrays.items()
    ]


def _with_rows(call: Call, rows: Rows, chosen: np.ndarray) -> Call:
    inputs, leading = taken(call.inputs, rows.inputs, chosen), taken(call.leading, rows.outputs, chosen)
    tangents = taken(call.tangents, rows.inputs, chosen)
    other = replace(call, inputs=inputs, leading=leading, tangents=tangents, decoy=None, repeat=False)
    if call.blanks:
        blanks = arrays_of(call.blanks)
        shapes = _shapes(blanks, rows.outputs, len(chosen))
        other.blanks = with_arrays(call.blanks, map(Blank, shapes, (one.dtype for one in blanks.values())))
    return other


def _differences(whole: Reply, other: Reply, rows: Rows, chosen: np.ndarray, call: Call) -> Iterator[Outcome]:
    """A gradient that is summed over the rows, as a weight's is, has none of its own."""
    places, title = rows.inputs if call.leading else rows.outputs, call.role.title
    before, after = (
        arrays_of(one.derivatives if call.role.derive else one.outputs) for one in (whole, other)
    )
    for label in (
        label
        for label in dict(places)
        if isinstance(before.get(label), np.ndarray) and isinstance(after.get(label), np.ndarray)
    ):
        if any(
            before[label].shape[axis : axis + 1] != (rows.length,) for own, axis in places if own == label
        ):
            continue  # The check itself reports a wrong shape.
        due, got = taken({label: before[label]}, places, chosen)[label], after[label]
        if (due.shape, due.dtype) != (got.shape, got.dtype):
            seen = f"is {got.dtype}{list(got.shape)}, not {due.dtype}{list(due.shape)}"
        elif (changed := differing(due, got) & ((due == due) | (got == got))).any():
            at = tuple(np.argwhere(changed)[0])
            seen = f"has other bits: {whereabouts(changed)}, {due[at]} and then {got[at]}"
        else:
            continue
        yield Outcome("fail", SYMPTOM, f"{title.format(label)} {seen}", operand_name(label))
