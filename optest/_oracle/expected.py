"""The right answer for one tensor, and the error budget around it. docs/budgets.md has the derivation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from optest._base.dtypes import FLOATS, is_float
from optest._base.errors import SpecFault
from optest._base.operands import AnyOf, arrays_of, map_operands
from optest._cases.case import Case
from optest._oracle.arithmetic import SAFETY, Arithmetic, share_of_budget
from optest._oracle.reference import plain

FINE_NUDGE = 2.0**-40
SAMPLE_STAGES = (0, 4, 36)  # A result that uses little of one stage's budget never pays for the next.
_COMFORTABLE = 0.25


def nudged(rng: np.random.Generator, array: np.ndarray, size: float) -> np.ndarray:
    """Each floating element times 1 + size·r, with r of about unit variance."""
    reach = 1.7 * size
    return array * rng.uniform(1 - reach, 1 + reach, array.shape) if is_float(array.dtype) else array


class Sensitivity:
    """How far a function's results move when its inputs move by one part in each."""

    def __init__(
        self, case: Case, function: Callable[..., Mapping[str, Any]], inputs: Mapping[str, Any]
    ) -> None:
        self.case, self.function, self.inputs = case, function, inputs
        self._samples: dict[tuple[int, float], dict[str, np.ndarray]] = {}

    def shift(self, label: str, values: np.ndarray, samples: range, coarse: float, unit: float) -> np.ndarray:
        """`unit` times the largest sensitivity among the samples, which alternate fine and coarse nudges."""
        largest = np.zeros(values.shape)
        for index in samples:
            size = coarse if index % 2 else FINE_NUDGE
            moved = self._sample(index, size).get(label)
            if moved is not None and moved.shape == values.shape:
                change = np.abs(moved - values) * (unit / size)
                np.maximum(largest, change, out=largest, where=np.isfinite(change))
        return largest

    def _sample(self, index: int, size: float) -> dict[str, np.ndarray]:
        if (index, size) in self._samples:
            return self._samples[index, size]
        rng = self.case.rng(f"nudge {index}")
        inputs = map_operands(lambda array: nudged(rng, array, size), self.inputs)
        attr_size = size
        if record := FLOATS.get(self.case.dtype):  # Kernels take attrs in the accumulator's dtype.
            attr_size *= FLOATS[record.accumulator].unit / record.unit
        attrs = {
            name: value * (1 + attr_size * rng.uniform(-1.7, 1.7)) if isinstance(value, float) else value
            for name, value in self.case.attrs.items()
        }
        try:
            moved = {label: plain(array) for label, array in arrays_of(self.function(inputs, attrs)).items()}
        except SpecFault:  # The nudge left the op's domain.
            moved = {}
        if index < SAMPLE_STAGES[1]:
            self._samples[index, size] = moved
        return moved


@dataclass
class Budget:
    """The terms of the formula, for one tensor in one arithmetic."""

    expected: "Expected"
    arithmetic: Arithmetic
    accumulation: float
    floor: Any
    underflow: Any
    exact: Any  # True, False or a mask.

    def __post_init__(self) -> None:
        self._stages: list[np.ndarray] = []
        self._shift: Any = 0.0
        self.is_all_exact = bool(self.exact.all() if isinstance(self.exact, np.ndarray) else self.exact)

    def stages(self) -> Iterator[np.ndarray]:
        """The budget, with more and more samples of the sensitivity. The last is the budget proper."""
        for stage in range(1 if self.is_all_exact else len(SAMPLE_STAGES)):
            if stage == len(self._stages):
                self._stages.append(self._stage(stage))
            yield self._stages[stage]

    def whole(self) -> np.ndarray:
        return list(self.stages())[-1]

    def _stage(self, stage: int) -> np.ndarray:
        expected, arithmetic, size = self.expected, self.arithmetic, self.expected.size
        if self.is_all_exact:
            return self._rounding_once()
        unit = arithmetic.unit + self.accumulation
        if stage:
            coarse = 4 * max(self.accumulation, arithmetic.accumulator_unit)
            samples = range(*SAMPLE_STAGES[stage - 1 : stage + 1])
            shift = expected.sensitivity.shift(expected.label, expected.values, samples, coarse, unit)
            self._shift = np.maximum(self._shift, shift)
        rest = SAFETY * (unit * self.floor + self._shift + arithmetic.tiny)
        allowed = SAFETY * unit * size + (rest + 2 * arithmetic.smallest_normal * self.underflow)
        is_partly_exact = isinstance(self.exact, np.ndarray) and self.exact.any()
        return np.where(self.exact, self._rounding_once(), allowed) if is_partly_exact else allowed

    def _rounding_once(self) -> np.ndarray:
        values, size, arithmetic = self.expected.values, self.expected.size, self.arithmetic
        allowed = 2 * arithmetic.unit * size + arithmetic.tiny
        if arithmetic.is_lowered:
            return allowed
        fits = values.astype(self.expected.dtype).astype(float) == values
        return np.where(fits & ((size >= arithmetic.flushable) | (size == 0)), 0.0, allowed)


@dataclass
class Comparison:
    """A tensor against what was due, element by element."""

    got: np.ndarray
    wanted: np.ndarray
    allowed: Any
    share: np.ndarray

    @cached_property
    def worst(self) -> float:
        return float(self.share.max(initial=0))


class Expected:
    def __init__(
        self, label: str, answer: Any, dtype: np.dtype, sensitivity: Sensitivity, is_gradient: bool = False
    ) -> None:
        self.is_gradient = is_gradient
        self.label, self.dtype, self.sensitivity = label, dtype, sensitivity
        answers = answer.answers if isinstance(answer, AnyOf) else (answer,)
        masks = [np.ma.getmaskarray(one) for one in answers if isinstance(one, np.ma.MaskedArray)]
        self.unspecified: np.ndarray | None = masks[0] if masks and masks[0].any() else None
        wide = float if is_float(dtype) else None
        try:
            self.values, *others = (np.asarray(np.asarray(one), wide) for one in answers)
            if not is_float(dtype):
                self.values, *others = (values.astype(dtype) for values in (self.values, *others))
            self.alternatives = [np.broadcast_to(other, self.values.shape) for other in others]
        except (TypeError, ValueError) as error:
            place = sensitivity.case.spec.place
            raise SpecFault(f"{place}: the reference's {label} is no array: {error}") from None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @cached_property
    def size(self) -> np.ndarray:
        return np.abs(self.values)

    @property
    def is_open(self) -> Any:
        """Where there is more than one right answer."""
        is_open = False if self.unspecified is None else self.unspecified
        return reduce(np.logical_or, (values != self.values for values in self.alternatives), is_open)

    def rounded(self) -> np.ndarray:
        return self.values.astype(self.dtype)

    def is_met_exactly(self, got: np.ndarray, budget: Budget | None) -> bool:
        """The usual end for integers and exact ops, which then needs no budget worked out."""
        is_exact = self.unspecified is None and (budget is None or budget.is_all_exact)
        return is_exact and bool((got.astype(self.values.dtype, copy=False) == self.values).all())

    def compare(self, got: np.ndarray, budget: Budget | None) -> Comparison:
        """Without a budget, as for integers, only equality passes."""
        if budget is None:
            is_right = np.logical_or.reduce([got == values for values in (self.values, *self.alternatives)])
            return Comparison(got, self.values, 0, self._specified(np.where(is_right, 0.0, np.inf)))
        got, largest = got.astype(float), budget.arithmetic.largest
        for stage, allowed in enumerate(budget.stages()):
            share = share_of_budget(got, self.values, allowed, largest)
            for values in self.alternatives:
                own = 0 if budget.is_all_exact else SAFETY * budget.arithmetic.unit * np.abs(values)
                share = np.minimum(share, share_of_budget(got, values, np.fmax(allowed, own), largest))
            comparison = Comparison(got, self.values, allowed, self._specified(share))
            # More samples save an unlucky element here and there, never most of a large tensor.
            is_hopeless = stage and np.count_nonzero(comparison.share > 64) > max(share.size / 2, 16)
            if comparison.worst <= _COMFORTABLE or is_hopeless:
                break
        return comparison

    def why_blind(self, comparison: Comparison, budget: Budget | None) -> str | None:
        """Why a pass would say nothing about the kernel, if it would not."""
        if self.unspecified is not None and self.unspecified.all():
            return "any values would pass: the spec leaves the result unspecified for this call"
        if budget is None or self._specified(~(self.size < comparison.allowed) & (self.size != 0)).any():
            return None
        if not self._specified(self.size > 4 * SAFETY * budget.arithmetic.tiny).any():
            return None  # Zero is the answer.
        return "all zeros would pass too: the result is within its own budget of 0"

    def _specified(self, share: np.ndarray) -> np.ndarray:
        return share if self.unspecified is None else np.where(self.unspecified, 0.0, share)
