"""Misses that say nothing of a kernel, since its reference, run as it is written, misses as far.

Rounding can change which of two huge scores wins a softmax. Budgets come from samples, which see that only
in some of the places where it can happen.
"""

from optest._base.result import Result

REASON = "the reference itself is as far off when it is run in this dtype"
_NEAR = 4  # Budgets. A miss past this, on ordinary data, is a fault that the two share.
_CHAOTIC = ("large", "wide", "negative")


def may_be_excused(result: Result) -> bool:
    """In float16, large data overflows, and a kernel must not."""
    is_chaotic = result.properties.get("values") in _CHAOTIC and result.dtype != "float16"
    return result.status == "fail" and all(
        (fault.symptom or "").endswith("values") and fault.budget_used and (is_chaotic or fault.size <= _NEAR)
        for fault in result.outcome.parts()
    )


def is_excused(result: Result, of_reference: Result) -> bool:
    misses = [one for one in of_reference.outcome.parts() if one.status == "fail" and one.budget_used]
    return all(
        any(miss.tensor == fault.tensor and 2 * miss.size >= fault.size for miss in misses)
        for fault in result.outcome.parts()
    )
