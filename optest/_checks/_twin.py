"""Directions hardly see one wrong element of a half type. With no witness, a float32 twin shows where."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._backend.messages import Blank, Call, Fetch, Reply
from optest._backend.target import Target
from optest._base.dtypes import FLOATS, NARROW_FLOATS, is_float
from optest._base.operands import arrays_of, map_operands
from optest._base.result import Outcome
from optest._checks._outcomes import answer_of, combined, faults_in
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.witness import witness_of

_SINGLE = FLOATS["float32"].host
_MOST, _LEAST_GAP, _WIDE_GAP = 2, 2.0**-8, 2.0**-3
_OCCASION = "in a call on the same values in float32"


def submit_twin(oracle: Oracle, target: Target, needs: tuple[str, ...]) -> Callable[[Reply], None]:
    """Returns what adds the twin's evidence, if there is a twin, to the case's own reply."""
    case, spec = oracle.case, oracle.case.spec
    is_wanted = case.dtype in NARROW_FLOATS and not (spec.elementwise or spec.random or spec.canonical)
    if not is_wanted or target.gap(spec, "float32", GRADIENT) or spec.grad_reference:
        return lambda reply: None
    witness = witness_of(objective := objective_of(oracle))
    if all(map(witness.is_confirmed, witness.stored)):
        return lambda reply: None
    inputs, cotangents = (map_operands(_in_single, group) for group in (case.inputs, objective.cotangents))
    call = target.call(oracle, role=GRADIENT, inputs=inputs, leading=cotangents, needs=needs)
    call.blanks = call.blanks and map_operands(_single_blank, call.blanks)
    return partial(_consult, target, call, target.executor.submit(call))


def _consult(target: Target, call: Call, fetch: Fetch, reply: Reply) -> None:
    """A twin that is wrong every time is for the float32 cases to report. One that is wrong once is not."""
    twin = answer_of(fetch)
    reply.suspects = {
        label: _widest(gap) for label, gap in _gaps(reply.derivatives, twin.derivatives).items()
    }
    if reply.flaws or _distance(reply, twin) <= _WIDE_GAP:
        return
    again = answer_of(target.executor.submit(call))
    if not again.flaws and _distance(reply, again) <= _WIDE_GAP and _distance(again, twin) > _WIDE_GAP:
        odd = Outcome("fail", "not repeatable", "the answer was far from that of the same call made again")
        reply.flaws += faults_in(combined(twin.flaws or [odd]), _OCCASION)


def _distance(reply: Reply, twin: Reply) -> float:
    if twin.flaws:
        return 0 if all(flaw.status == "unsupported" for flaw in twin.flaws) else math.inf
    pairs = [(reply.derivatives, twin.derivatives), *((reply.outputs, one.outputs) for one in twin.forwards)]
    if any(_shapes(ours) != _shapes(theirs) for ours, theirs in pairs):
        return math.inf
    return max((gap.max(initial=0) for pair in pairs for gap in _gaps(*pair).values()), default=0)


def _shapes(operands: dict[str, Any]) -> dict[str, Any]:
    return {label: array.shape for label, array in arrays_of(operands).items()}


def _gaps(halves: dict[str, Any], singles: dict[str, Any]) -> dict[str, np.ndarray]:
    """For each element of each dense floating tensor that both have, flat."""
    others = arrays_of(singles)
    return {
        label: _gap(half, single)
        for label, half in arrays_of(halves).items()
        if isinstance(half, np.ndarray) and isinstance(single := others.get(label), np.ndarray)
        if is_float(half.dtype) and half.shape == single.shape
    }


def _in_single(array: np.ndarray) -> np.ndarray:
    return array.astype(_SINGLE) if is_float(array.dtype) else array


def _single_blank(blank: Blank) -> Blank:
    return Blank(blank.shape, _SINGLE) if is_float(blank.dtype) else blank


def _gap(half: np.ndarray, single: np.ndarray) -> np.ndarray:
    first, second = half.astype(np.float32).reshape(-1), single.astype(np.float32, copy=False).reshape(-1)
    size = np.abs(second)
    gap = np.abs(first - second) / (size + size.sum(dtype=float) / max(size.size, 1) / 16)
    is_undefined = np.isnan(gap)
    if is_undefined.any():
        gap[is_undefined] = np.where(np.isfinite(first) == np.isfinite(second), 0, np.inf)[is_undefined]
    return gap


def _widest(gap: np.ndarray) -> np.ndarray:
    wide = np.flatnonzero(gap > _LEAST_GAP)
    return wide[np.argpartition(gap[wide], -_MOST)[-_MOST:]] if len(wide) > _MOST else wide
