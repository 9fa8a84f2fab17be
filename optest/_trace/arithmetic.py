"""The rounding that a correct kernel may do."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import FLOATS, SHORTENED

SAFETY = 8  # Standard deviations of sound rounding that one element may be off by.
_SUBNORMAL_STEPS = 16  # Times SAFETY, it is half a step for a coefficient of 1/256.


class Precision(NamedTuple):
    """What a backend declares of its arithmetic. The pairs start with a case's dtype."""

    lowered: tuple[tuple[str, str], ...] = ()
    accumulate: tuple[tuple[str, str], ...] = ()
    normwise: bool = False

    def relaxations(self, case_dtype: str) -> list[str]:
        found = [f"precision={used}" for dtype, used in self.lowered if dtype == case_dtype]
        found += [f"accumulate={used}" for dtype, used in self.accumulate if dtype == case_dtype]
        return [*found, "normwise=True"] if self.normwise and case_dtype in FLOATS else found


FULL = Precision()


class Arithmetic(NamedTuple):
    unit: float  # Roundoff of the dtype, or of the lower precision that stands in for it.
    accumulator_unit: float
    sum_unit: float  # The accumulator's, unless `accumulate` declares a narrower one.
    tiny: float
    smallest_normal: float
    flushable: float  # The accumulator's smallest normal: below it, zero is right too.
    largest: float
    largest_sum: float
    is_lowered: bool

    @property
    def is_narrow(self) -> bool:
        return self.unit > self.accumulator_unit

    @property
    def has_narrow_sums(self) -> bool:
        return self.sum_unit > self.accumulator_unit

    def underflow(self, size: Any) -> Any:
        """What a value of this size may lose. Only the lowest binade of normal numbers may be flushed.

        Above it, a polynomial's small coefficient may take the value through the subnormals and back.
        """
        subnormal = 2 * self.accumulator_unit * self.flushable
        return np.where(size < 2 * self.smallest_normal + self.tiny, self.tiny, _SUBNORMAL_STEPS * subnormal)

    def accumulation(self, terms: Any, is_zero_mean: bool) -> Any:
        """Relative error of a sum. Errors drift together, by terms/16, unless the data is random in sign."""
        unit = (
            np.where(terms > 1, self.sum_unit, self.accumulator_unit)
            if self.has_narrow_sums
            else self.sum_unit
        )
        return unit * (terms**0.5 + (0 if is_zero_mean else terms / 16))


@cache
def arithmetic(dtype: np.dtype, case_dtype: str, precision: Precision, is_last: bool = True) -> Arithmetic:
    """For a floating tensor of `dtype`, in a case that is computed in `case_dtype`.

    A result in a storage dtype is worked out in a wider one, and the budget adds its last rounding.
    """
    name, lowered = dtype.name, dict(precision.lowered)
    if is_last and FLOATS[name].is_storage:
        name = FLOATS[name].accumulator
    used = lowered.get(name) or lowered.get(case_dtype) or name
    stored_as, shortened_unit = SHORTENED.get(used, (used, 0.0))
    stored = [FLOATS[name], FLOATS[stored_as]]
    involved = [*stored, FLOATS.get(case_dtype, stored[0])]
    accumulator = max((FLOATS[one.accumulator] for one in involved), key=lambda one: one.unit)
    sums = FLOATS[dict(precision.accumulate).get(case_dtype, accumulator.name)]
    return Arithmetic(
        # Hardware shortens an operand by dropping its last bits, which errs by two roundings.
        unit=max(2 * shortened_unit, accumulator.unit, *(one.unit for one in stored)),
        accumulator_unit=accumulator.unit,
        sum_unit=max(sums.unit, accumulator.unit),
        tiny=max(accumulator.smallest_normal, *(float(one.info.smallest_subnormal) for one in stored)),
        smallest_normal=max(one.smallest_normal for one in stored),
        flushable=accumulator.smallest_normal,
        largest=stored[0].largest,
        largest_sum=sums.largest,
        is_lowered=used != name,
    )


@cache
def coarsest(dtypes: frozenset[np.dtype], case_dtype: str, precision: Precision) -> Arithmetic:
    """For a value that depends on tensors of these floating dtypes. With none, it is the accumulator's."""
    own = [arithmetic(dtype, case_dtype, precision, is_last=False) for dtype in dtypes]
    if not own:
        return arithmetic(np.dtype(float), case_dtype, precision._replace(lowered=()))
    merged = Arithmetic._make(map(max, zip(*own, strict=True)))
    return merged._replace(largest=min(one.largest for one in own))


def share_of_budget(got: np.ndarray, wanted: np.ndarray, allowed: Any, largest: float) -> np.ndarray:
    """Per element: at most 1 if it is right, infinite if no budget could make it so."""
    error = np.abs(got - wanted)
    share = np.asarray(error / allowed)
    if np.isfinite(share).all() and not np.iscomplexobj(wanted):
        return share
    if np.iscomplexobj(wanted):
        # Libraries differ in which parts are NaN or infinite, once the modulus is out of range.
        matches = (got == wanted) | ~((np.abs(got) < largest) | (np.abs(wanted) + allowed < largest))
    else:
        overflows = np.isinf(got) & (wanted * np.sign(got) + allowed >= largest) & (allowed != 0)
        matches = (got == wanted) | (np.isnan(got) & np.isnan(wanted)) | overflows
    return np.where(matches, 0.0, np.where(np.isnan(share), np.inf, share))
