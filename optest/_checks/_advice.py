"""The declaration that would explain a near miss."""

from collections.abc import Callable, Iterator

import numpy as np

from optest._base.dtypes import FLOATS, NARROW_FLOATS
from optest._base.result import WOULD_PASS, Outcome
from optest._cases.case import Case
from optest._checks._mismatch import has_own_cause
from optest._oracle.budget import Budget
from optest._oracle.expected import Expected
from optest._trace.arithmetic import Precision

_SAMPLES = 8  # Advice changes no verdict, so it is worth few.


def passes_sharply(tensor: Expected, got: np.ndarray, budget: Budget | None) -> bool:
    comparison = tensor.compare(got, budget, _SAMPLES)
    return comparison.worst <= 1 and not tensor.why_blind(comparison, budget)


def with_advice(
    outcome: Outcome, case: Case, declared: Precision, passes: Callable[[Precision], bool]
) -> Outcome:
    """None is given for errors with a cause of their own, such as a factor, or that no rounding makes."""
    if (
        has_own_cause(outcome)
        or outcome.budget_used is None
        or outcome.symptom != "values"
        or case.dtype not in FLOATS
        or case.is_experiment
    ):
        return outcome
    for option, meaning, precision in _declarations(case.dtype, declared):
        if passes(precision):
            advice = f"{WOULD_PASS} {option}: declare it only if the kernel {meaning}"
            outcome.pattern = "; ".join(filter(None, [outcome.pattern, advice]))
            break
    return outcome


def _declarations(case_dtype: str, declared: Precision) -> Iterator[tuple[str, str, Precision]]:
    if case_dtype in NARROW_FLOATS and case_dtype not in dict(declared.accumulate):
        in_half = declared._replace(accumulate=((case_dtype, case_dtype),))
        yield f'accumulate="{case_dtype}"', f"keeps its sums in {case_dtype}", in_half
    if not declared.normwise:
        meaning = "errs by the size of a row or tile, as Winograd and FFT do"
        yield "normwise=True", meaning, declared._replace(normwise=True)
    if case_dtype == "float32" and case_dtype not in dict(declared.lowered):
        shortened = declared._replace(lowered=((case_dtype, "tf32"),))
        yield 'precision={"float32": "tf32"}', "multiplies in TF32", shortened
