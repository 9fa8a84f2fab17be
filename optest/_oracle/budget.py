"""How far each element of one tensor may be off. docs/budgets.md has the derivation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import float_of, is_complex, is_storage, widen
from optest._base.parts import by_part, parts_of, squared
from optest._oracle.spread import Spread
from optest._trace.arithmetic import SAFETY, Arithmetic, Precision, coarsest
from optest._trace.noise import gain_of

ONE_ROUNDING = 3**-0.5  # The standard deviation of one, in units of roundoff.
SAMPLE_STAGES = (1, 2, 4, 8, 40)  # A result that uses little of one stage's budget never pays for the next.
_LARGE, _MOST_IF_LARGE = 1 << 20, 12  # Samples are kept, and so cost memory.
PAST_A_JUMP = 1.25  # What few samples cross still counts in full.


class Stage(NamedTuple):
    allowed: np.ndarray
    deviation: Any
    errors: list[np.ndarray]  # The samples that it rests on.
    unit: float  # The roundoff of the narrowest dtype that the tensor depends on.


@dataclass
class Budget:
    """For one tensor in one arithmetic."""

    label: str
    values: np.ndarray
    dtype: np.dtype
    spread: Spread
    precision: Precision
    arithmetic: Arithmetic
    accumulation: float
    floor: Any = 0  # As a spec may state it, and so the next two.
    underflow: Any = 0
    exact: Any = False  # True, False or a mask.
    is_one_step: bool = False  # No sum hides terms that underflow.

    def __post_init__(self) -> None:
        self._stages: dict[int, Stage] = {}
        self.is_all_exact = bool(self.exact.all() if isinstance(self.exact, np.ndarray) else self.exact)

    @cached_property
    def size(self) -> np.ndarray:
        if self.is_all_exact and is_complex(self.dtype):  # One part is still judged where the other is NaN.
            return np.abs(by_part(lambda part: np.nan_to_num(part, posinf=0, neginf=0), self.values))
        return np.abs(self.values)

    @cached_property
    def tiny(self) -> Any:
        is_whole = self.is_one_step and not is_complex(self.dtype)  # A small part may be flushed alone.
        return self.arithmetic.underflow(self.size) if is_whole else self.arithmetic.tiny

    @property
    def drift(self) -> float:
        """The relative error that library functions and long sums may have, all in one direction."""
        return SAFETY * (self.arithmetic.accumulator_unit + self.accumulation)

    @property
    def least(self) -> float:
        """The relative error that is allowed whatever the samples say."""
        return max(SAFETY * ONE_ROUNDING * self.arithmetic.unit, self.drift)

    def stages(self) -> Iterator[Stage]:
        """With no samples, and then with more and more. The last is the budget proper."""
        counts = (*SAMPLE_STAGES[:-1], _MOST_IF_LARGE) if self.values.size > _LARGE else SAMPLE_STAGES
        return map(self.stage, (0,) if self.is_all_exact else (0, *counts))

    def whole(self) -> np.ndarray:
        return list(self.stages())[-1].allowed

    def stage(self, count: int) -> Stage:
        if count not in self._stages:
            self._stages[count] = self._stage(count)
        return self._stages[count]

    def stated(self, unit: float) -> Any:
        of_floor = SAFETY * (unit + self.accumulation) * self.floor
        return of_floor + 2 * self.arithmetic.smallest_normal * self.underflow

    def _stage(self, count: int) -> Stage:
        if self.is_all_exact:
            return Stage(self._rounding_once(), 0, [], self.arithmetic.unit)
        stage = Stage(self.least * self.size, 0, [], self.arithmetic.unit)
        if count:
            samples = [self.spread.error(self.label, index, self.precision) for index in range(count)]
            unit = coarsest(samples[0].dtypes, self.spread.case.dtype, self.precision).unit
            deviation, errors = self._deviation([sample.values for sample in samples])
            stage = Stage(
                np.maximum(stage.allowed, SAFETY * deviation) + self.stated(unit), deviation, errors, unit
            )
        allowed = stage.allowed + SAFETY * self.tiny
        if is_storage(self.dtype):
            allowed = allowed + self._half_step(self.size + allowed)
        if isinstance(self.exact, np.ndarray) and self.exact.any():
            allowed = np.where(self.exact, self._rounding_once(), allowed)
        return stage._replace(allowed=allowed)

    def _deviation(self, errors: list[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
        """With the samples, in which what is not finite has become 0."""
        usable: Any = len(errors)
        largest = np.abs(errors[0])
        for error in errors[1:]:
            largest = np.maximum(largest, np.abs(error))
        if not np.isfinite(largest).all():
            usable = sum(np.isfinite(error) for error in errors)
            errors = [np.where(np.isfinite(error), error, 0.0) for error in errors]
            largest = np.max(np.abs(errors), 0)
        scale = np.maximum(largest, 1e-300)  # The squares might leave the range.
        deviation = scale * np.sqrt(sum(squared(error / scale) for error in errors) / np.maximum(usable, 1))
        if len(errors) > SAMPLE_STAGES[-2]:
            for index, error in enumerate(errors):
                deviation = np.maximum(deviation, PAST_A_JUMP * gain_of(index) / SAFETY * np.abs(error))
            # Where noise nearly always ends in overflow, any finite answer is as good as another.
            deviation = np.where(usable <= len(errors) / 8, self.arithmetic.largest / 4 / SAFETY, deviation)
        return deviation, errors

    def _rounding_once(self) -> np.ndarray:
        values, size, arithmetic = self.values, self.size, self.arithmetic
        allowed, fits = 2 * arithmetic.unit * size + self.tiny, np.True_
        if is_storage(self.dtype):
            allowed = allowed + self._half_step(size)
        elif arithmetic.is_lowered:
            return allowed
        for part, stored in zip(parts_of(values), parts_of(widen(values.astype(self.dtype))), strict=True):
            is_kept = (stored == part) & ((np.abs(part) >= arithmetic.flushable) | (part == 0))
            fits = fits & is_kept
        return np.where(fits, 0.0, allowed)

    def _half_step(self, size: np.ndarray) -> np.ndarray:
        """What is lost when a wider result is stored."""
        record = float_of(self.dtype)
        return np.ldexp(record.unit, np.frexp(np.maximum(size, record.smallest_normal))[1] - 1)
