"""The rounding that a correct kernel may do."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import FLOATS, SHORTENED

SAFETY = 8  # Roundings that a budget allows for each unit of error scale.

Precision = tuple[tuple[str, str], ...]  # A backend's `precision`, as a key.


class Arithmetic(NamedTuple):
    unit: float  # Roundoff of the dtype, or of the lower precision that stands in for it.
    accumulator_unit: float
    tiny: float
    smallest_normal: float
    flushable: float  # The accumulator's smallest normal: below it, zero is right too.
    largest: float
    is_lowered: bool

    def accumulation(self, terms: Any, is_zero_mean: bool) -> Any:
        """Relative error of a sum. Errors drift together, by terms/16, unless the data is random in sign."""
        return self.accumulator_unit * (terms**0.5 + (0 if is_zero_mean else terms / 16))


@cache
def arithmetic(dtype: np.dtype, case_dtype: str, precision: Precision) -> Arithmetic:
    """For a floating tensor of `dtype`, in a case that is computed in `case_dtype`."""
    name, lowered = dtype.name, dict(precision)
    used = lowered.get(name) or lowered.get(case_dtype) or name
    stored_as, shortened_unit = SHORTENED.get(used, (used, 0.0))
    stored = [FLOATS[name], FLOATS[stored_as]]
    involved = [*stored, FLOATS.get(case_dtype, stored[0])]
    accumulator = max((FLOATS[one.accumulator] for one in involved), key=lambda one: one.unit)
    return Arithmetic(
        unit=max(shortened_unit, accumulator.unit, *(one.unit for one in stored)),
        accumulator_unit=accumulator.unit,
        tiny=max(accumulator.smallest_normal, *(float(one.info.smallest_subnormal) for one in stored)),
        smallest_normal=max(one.smallest_normal for one in stored),
        flushable=accumulator.smallest_normal,
        largest=stored[0].largest,
        is_lowered=used != name,
    )


def share_of_budget(got: np.ndarray, wanted: np.ndarray, allowed: Any, largest: float) -> np.ndarray:
    """Per element: at most 1 if it is right, infinite if no budget could make it so."""
    error = np.abs(got - wanted)
    share = np.asarray(error / allowed)
    if np.isfinite(share).all():
        return share
    overflows = np.isinf(got) & (wanted * np.sign(got) + allowed >= largest)
    matches = (got == wanted) | (np.isnan(got) & np.isnan(wanted)) | overflows
    return np.where(matches, 0.0, np.where(np.isnan(share), np.inf, share))
