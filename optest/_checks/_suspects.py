"""Directions are nearly blind to one wrong element of a half type. A twin in float32 shows where to probe."""

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._backend.messages import Blank, Fetch, Reply
from optest._backend.target import Target
from optest._base.dtypes import FLOATS, NARROW_FLOATS, is_float
from optest._base.operands import arrays_of, map_operands
from optest._base.result import CheckEnded
from optest._oracle.objective import Objective

_SINGLE = FLOATS["float32"].host
_MOST, _LEAST_GAP = 2, 2.0**-8


def submit_twin(objective: Objective, target: Target, needs: tuple[str, ...]) -> Fetch:
    """Where there is no twin, the reply is empty."""
    case = objective.case
    if case.dtype not in NARROW_FLOATS or case.spec.elementwise or target.gap(case.spec, "float32", GRADIENT):
        return Reply
    inputs, cotangents = (map_operands(_in_single, group) for group in (case.inputs, objective.cotangents))
    call = target.call(objective.oracle, role=GRADIENT, inputs=inputs, leading=cotangents, needs=needs)
    call.blanks = call.blanks and map_operands(_single_blank, call.blanks)
    return target.executor.submit(call)


def suspects_in(reply: Reply, fetch_twin: Fetch) -> dict[str, np.ndarray]:
    """The flat positions in each gradient that are furthest from the twin's."""
    try:
        singles = arrays_of(fetch_twin().derivatives)
    except CheckEnded:  # The float32 cases report their own faults.
        return {}
    return {
        label: _furthest(half, single)
        for label, half in arrays_of(reply.derivatives).items()
        if isinstance(half, np.ndarray)
        and isinstance(single := singles.get(label), np.ndarray)
        and half.shape == single.shape
        and half.size > _MOST
    }


def _in_single(array: np.ndarray) -> np.ndarray:
    return array.astype(_SINGLE) if is_float(array.dtype) else array


def _single_blank(blank: Blank) -> Blank:
    return Blank(blank.shape, _SINGLE) if is_float(blank.dtype) else blank


def _furthest(half: np.ndarray, single: np.ndarray) -> np.ndarray:
    single = single.astype(float).reshape(-1)
    size = np.abs(single)
    gap = np.abs(half.astype(float).reshape(-1) - single) / (size + size.sum() / size.size / 16)
    wide = np.flatnonzero(gap > _LEAST_GAP)
    return wide[np.argpartition(gap[wide], -_MOST)[-_MOST:]] if len(wide) > _MOST else wide
