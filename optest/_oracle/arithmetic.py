"""The rounding that a correct kernel may do."""

import math
from functools import cache
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from optest._dtypes import FLOATS, limits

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
    is_double = name == used == "float64" and case_dtype not in FLOATS[:3]
    accumulator = np.dtype("float64" if is_double else "float32")
    stored = [dtype, np.dtype("float32" if used == "tf32" else used)]
    unit = max(*map(_unit, [*stored, accumulator]), 2.0**-11 * (used == "tf32"))
    flushable = limits(accumulator)[0]
    tiny = max(flushable, *(float(ml_dtypes.finfo(kind).smallest_subnormal) for kind in stored))
    smallest_normal = max(limits(kind)[0] for kind in stored)
    return Arithmetic(
        unit, _unit(accumulator), tiny, smallest_normal, flushable, limits(dtype)[1], used != name
    )


def _unit(dtype: np.dtype) -> float:
    return math.ldexp(1, -ml_dtypes.finfo(dtype).nmant - 1)


def share_of_budget(got: np.ndarray, wanted: np.ndarray, allowed: Any, largest: float) -> np.ndarray:
    """Per element: at most 1 if it is right, infinite if no budget could make it so."""
    error = np.abs(got - wanted)
    share = np.asarray(error / allowed)
    if np.isfinite(share).all():
        return share
    overflows = np.isinf(got) & (wanted * np.sign(got) + allowed >= largest)
    matches = (got == wanted) | (np.isnan(got) & np.isnan(wanted)) | overflows
    return np.where(matches, 0.0, np.where(np.isnan(share), np.inf, share))
