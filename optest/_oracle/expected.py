"""The right answer for one tensor, and holding another against it."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, float_of, is_complex, is_float, is_storage, wide_of
from optest._base.errors import SpecFault
from optest._base.operands import AnyOf
from optest._cases.case import Case
from optest._oracle.bias import FEWEST, bias
from optest._oracle.budget import SAMPLE_STAGES, Budget, Stage
from optest._oracle.scales import Excess, excesses
from optest._trace.arithmetic import SAFETY, share_of_budget

_COMFORTABLE = 0.5
_ROUNDED_ONCE = 0.25  # Of the budget with no samples. No row or tensor of such elements is past its limit.
_GROSS = {2: 4096, 4: 32, 8: 2}  # By the number of samples: shares that more of them would hardly save.
_SPREAD_VALUES = ("normal", "same_sign", "wide", "large", "extreme", "midpoints")  # Within their binades.


@dataclass
class Comparison:
    """A tensor against what was due, element by element and at wider scales."""

    got: np.ndarray
    wanted: np.ndarray
    allowed: Any
    share: np.ndarray
    wider: list[Excess] = field(default_factory=list)

    @property
    def worst_element(self) -> float:
        return float(self.share.max(initial=0))

    @property
    def worst(self) -> float:
        return max([self.worst_element, *(excess.share for excess in self.wider)])


class Expected:
    def __init__(self, case: Case, label: str, answer: Any, dtype: np.dtype) -> None:
        self.case, self.label, self.dtype = case, label, dtype
        answers = answer.answers if isinstance(answer, AnyOf) else (answer,)
        self.is_whole = isinstance(answer, AnyOf) and answer.whole
        masks = [np.ma.getmaskarray(one) for one in answers if isinstance(one, np.ma.MaskedArray)]
        self.unspecified: np.ndarray | None = masks[0] if masks and masks[0].any() else None
        if not is_complex(dtype) and any(map(np.iscomplexobj, answers)):
            raise SpecFault(
                f"{case.spec.place}: the reference's {label} is complex, but its dtype is {dtype}"
            )
        wide = wide_of(dtype) if is_float(dtype) else None
        try:
            self.values, *others = (np.asarray(np.asarray(one), wide) for one in answers)
            if not is_float(dtype):
                self.values, *others = (values.astype(dtype) for values in (self.values, *others))
            self.alternatives = [np.broadcast_to(other, self.values.shape) for other in others]
        except (TypeError, ValueError) as error:
            raise SpecFault(f"{case.spec.place}: the reference's {label} is no array: {error}") from None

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

    def compare(
        self,
        got: np.ndarray,
        budget: Budget | None,
        most: int = SAMPLE_STAGES[-1],
        may_be_biased: bool = True,
    ) -> Comparison:
        """Without a budget, as for integers, only equality passes. `most` bounds the samples."""
        if budget is None:
            shares = (np.where(got == values, 0.0, np.inf) for values in (self.values, *self.alternatives))
            return Comparison(got, self.values, 0, self._specified(reduce(self._better, shares)))
        got = as_wide(got)
        for stage in budget.stages():
            comparison = self._compare(got, budget, stage)
            enough = _ROUNDED_ONCE if budget.arithmetic.is_narrow and not stage.errors else _COMFORTABLE
            if (
                comparison.worst <= enough
                or len(stage.errors) >= most
                or self._is_hopeless(comparison, stage)
            ):
                break
        if may_be_biased and self._may_show_bias(budget):
            comparison.wider += filter(None, [bias(got, self._specified(self.values), budget)])
        return comparison

    def _compare(self, got: np.ndarray, budget: Budget, stage: Stage) -> Comparison:
        arithmetic, allowed = budget.arithmetic, stage.allowed
        share = of_first = self._shares(got, self.values, allowed, budget)
        for values in self.alternatives:
            own = 0 if budget.is_all_exact else SAFETY * arithmetic.unit * np.abs(values)
            share = self._better(share, self._shares(got, values, np.fmax(allowed, own), budget))
        if arithmetic.has_narrow_sums:  # Terms that large overflow such a sum, one way or both.
            share = np.where(~np.isfinite(got) & (allowed > arithmetic.largest_sum / 2), 0.0, share)
        comparison = Comparison(got, self.values, allowed, self._specified(share))
        if is_storage(self.dtype):  # Its one coarse rounding would drown what wider scales show.
            return comparison
        if stage.errors and (comparison.worst_element <= 1 or len(stage.errors) >= SAMPLE_STAGES[-2]):
            error = got - self.values
            # Below a few steps of underflow, rounding is all one way.
            is_judged = np.isfinite(error) & (share == of_first) & (allowed > 2 * SAFETY * arithmetic.tiny)
            comparison.wider = excesses(error, np.asarray(self._specified(is_judged), bool), budget, stage)
        return comparison

    def _better(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Of the shares of the budget against two right answers."""
        if not self.is_whole:
            return np.minimum(first, second)
        return min(first, second, key=lambda share: self._specified(share).max(initial=0))

    def _is_hopeless(self, comparison: Comparison, stage: Stage) -> bool:
        """More samples save an unlucky element or row here and there, never most of a large tensor."""
        if self.case.is_experiment and comparison.worst > _GROSS.get(len(stage.errors), np.inf):
            return True
        if len(stage.errors) < SAMPLE_STAGES[-2]:
            return False
        size = comparison.share.size
        is_scaled = any(one.scale == "factor" and one.share > 2 for one in comparison.wider) and size > 4096
        return is_scaled or int(np.count_nonzero(comparison.share > 64)) > max(size / 2, 16)

    def _may_show_bias(self, budget: Budget) -> bool:
        """A wide dtype's last bit is up to a library's functions, and a declaration allows for truncation."""
        arithmetic = budget.arithmetic
        is_declared = arithmetic.has_narrow_sums or budget.precision.normwise
        if is_complex(self.dtype) or is_storage(self.dtype):
            return False
        if arithmetic.is_lowered or not (budget.is_all_exact or (arithmetic.is_narrow and not is_declared)):
            return False
        return self.values.size >= FEWEST and self.case.values in _SPREAD_VALUES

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

    def _shares(self, got: np.ndarray, wanted: np.ndarray, allowed: Any, budget: Budget) -> np.ndarray:
        largest = float_of(budget.dtype).largest
        if budget.is_all_exact and np.iscomplexobj(wanted):  # Each part counts alone, NaN and infinity too.
            pairs = (got.real, wanted.real), (got.imag, wanted.imag)
            return np.asarray(np.maximum(*(share_of_budget(*pair, allowed, largest) for pair in pairs)))
        share = share_of_budget(got, wanted, allowed, largest)
        if np.iscomplexobj(wanted) and self.case.values.startswith("nan_"):  # No overflow makes these NaNs.
            return np.where(np.isnan(wanted) & ~np.isnan(got), np.inf, share)
        return share
