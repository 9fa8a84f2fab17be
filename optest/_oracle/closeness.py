"""`optest.close`: equations in a spec's `properties`, under the budget that their own arithmetic gives."""

import linecache
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import is_float
from optest._base.errors import SpecFault, UsageError
from optest._base.operands import arrays_of
from optest._oracle.budget import Budget
from optest._oracle.expected import Comparison, Expected
from optest._oracle.oracle import Oracle
from optest._oracle.reference import of_answers_kind
from optest._oracle.rerun import Rerun
from optest._oracle.spread import ResultSpread
from optest._trace.arithmetic import Precision, arithmetic


class Equation(NamedTuple):
    got: Any
    want: Any
    line: str  # Of source, which states it.


class _Collector(NamedTuple):
    equations: list[Equation]
    most: int | None


class _Enough(Exception):
    pass


_collector: ContextVar[_Collector | None] = ContextVar("collector", default=None)


def close(got: Any, want: Any) -> bool:
    """In a spec's `properties`: the check fails unless the two are equal but for a sound kernel's rounding.

    They are compared after the function ends, so this returns True.
    """
    if (collector := _collector.get()) is None:
        raise UsageError("optest.close is for a spec's `properties`, where it knows the dtype and the inputs")
    shape, frame = np.broadcast_shapes(np.shape(got), np.shape(want)), sys._getframe(1)
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip() or "optest.close"
    got, want = (np.copy(np.broadcast_to(side, shape)) for side in (got, want))
    collector.equations.append(Equation(got, want, line))
    if len(collector.equations) == collector.most:
        raise _Enough
    return True


@contextmanager
def collecting(most: int | None = None) -> Iterator[list[Equation]]:
    collector = _Collector([], most)
    token = _collector.set(collector)
    try:
        yield collector.equations
    finally:
        _collector.reset(token)


def compared(
    oracle: Oracle,
    equations: list[Equation],
    state: Callable[[dict[str, Any], Mapping[str, Any]], Any],
    operands: Mapping[str, Any],
    dtype: np.dtype | None,
    precision: Precision,
) -> Iterator[Comparison]:
    """`state(operands, attrs)` states the equations again. `dtype` is the coarsest of the outputs'."""
    case, facts = oracle.case, oracle.facts

    def gaps(own: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        with collecting(len(equations)) as again, suppress(SpecFault):  # Noise may trip an assert on the way.
            state(own, attrs)
        return {str(position): 1.0 * one.got - one.want for position, one in enumerate(again)}

    labels = list(map(str, range(len(equations))))
    rerun = Rerun(case, case.spec.properties, gaps, operands)
    spread = ResultSpread(rerun, facts, dict.fromkeys(labels, dtype) if dtype else {})
    longest = max((max(array.shape, default=1) for array in arrays_of(operands).values()), default=1)
    for label, (got, want, _) in zip(labels, equations, strict=True):
        if dtype is None or not (is_float(got.dtype) or is_float(want.dtype)):
            yield Comparison(got, want, 0, np.where(got == want, 0.0, np.inf))
            continue
        # Real eigenvalues may be the coarsest output, and stand in an equation of complex matrices.
        own = of_answers_kind(dtype, np.dtype(complex)) if np.iscomplexobj(got - want) else dtype
        tensor, rounding = Expected(case, label, want, own), arithmetic(own, case.dtype, precision)
        # A factorisation errs by roundings of the accumulator at the size of the whole matrix.
        largest = np.nan_to_num(tensor.size, posinf=0).max(
            tuple(range(want.ndim))[-2:], keepdims=True, initial=0
        )
        floor, accumulation = (
            largest * rounding.accumulator_unit / rounding.unit,
            rounding.accumulation(longest, facts.has_random_signs),
        )
        budget = Budget(label, tensor.values, own, spread, precision, rounding, accumulation, floor)
        yield tensor.compare(got, budget, may_be_biased=False)
