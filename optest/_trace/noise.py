"""Random errors the size of a kernel's roundings. docs/budgets.md says where each kind is added."""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from optest._base.parts import by_part, joined, squared
from optest._trace.arithmetic import Arithmetic

# Errors are drawn this much too large, and their effect is divided by it again. A jump that rounding
# could just reach is then crossed in many samples.
GAIN = 3
# Library functions and fast-math err by a few roundings of the accumulator, which a half type hides.
WIDE_ROUNDINGS = 3
_MOST_IN_EXPONENT, _MOST_DIVISOR = 30, 1e307
_UNIT_VARIANCE = math.sqrt(3)  # Times a draw from [-1, 1].

Dtypes = frozenset[np.dtype]


def gain_of(index: int) -> int:
    """Some late samples have errors of their true size, since larger ones can swamp what those would do."""
    return 1 if index >= 8 and index % 3 == 2 else GAIN


class Exact:
    """Arithmetic that does not round."""

    is_noisy = False

    def rounded(self, values: Any, times: Any = 1.0) -> Any:
        return values

    def underflowed(self, values: Any) -> Any:
        return values

    def kept(self, values: Any) -> Any:
        """Rounded, and safe from later writes."""
        return np.array(values)

    def constant(self, number: Any) -> Any:
        return number

    def shifted(self, values: Any, size: Any) -> Any:
        return values

    def recovered(self, part: Any, whole: Any) -> Any:
        return 1.0

    def summed(self, total: Any, squares: Any, count: Any) -> Any:
        return total

    def squares_of_runs(self, add_up: Callable[[Any], Any], terms: Any) -> Any:
        return add_up(squared(terms))

    def by_logarithm(self, total: Any, peak: Any, recomputed: float = 0) -> Any:
        return total

    def as_reciprocal(self, divisor: Any) -> Any:
        return divisor


class Rounding(Exact):
    """Arithmetic in one precision."""

    is_noisy = True

    def __init__(self, noise: "Noise", arithmetic: Arithmetic) -> None:
        self.noise, self.arithmetic = noise, arithmetic
        self.reach = noise.gain * max(arithmetic.unit, WIDE_ROUNDINGS * arithmetic.accumulator_unit)
        self._digits = round(-math.log2(arithmetic.unit))
        self._cell = np.int64(2**63 - 2 ** max(51 - self._digits, 0))

    def draws(self, values: Any, reach: Any = 1.0) -> Any:
        """Uniform on ±reach, as a hash of each value's leading digits: values that are alike round alike."""
        if np.iscomplexobj(values):
            mixture = values.real + _UNIT_VARIANCE * values.imag
            return joined(self.draws(mixture, reach), self.draws(mixture, reach))
        if self.noise.by_position:
            return self.noise.by_position.uniform(-1, 1, np.shape(values)) * reach
        bits = np.asarray(values, float).view(np.int64) & self._cell
        bits *= self.noise.word() | 1
        bits += self.noise.word()
        return bits * (reach * 2.0**-63)

    def rounded(self, values: Any, times: Any = 1.0) -> Any:
        if np.iscomplexobj(values):  # Each part keeps its sign, so no branch cut is crossed.
            return by_part(lambda part: self.rounded(part, times), values)
        size, reach, tiny = np.abs(values), times * self.reach, self.noise.gain * self.arithmetic.tiny
        if not size.min(initial=np.inf) * self.reach >= tiny:  # Underflow loses up to the whole value.
            reach = np.fmax(np.minimum(self.noise.gain * self.arithmetic.underflow(size) / size, 1), reach)
        factors = self.draws(values, reach)
        factors += 1
        return factors * values

    kept = rounded

    def underflowed(self, values: Any) -> Any:
        if np.iscomplexobj(values):
            return by_part(self.underflowed, values)
        is_clear = np.abs(values).min(initial=np.inf) * self.reach >= self.noise.gain * self.arithmetic.tiny
        return values if is_clear else self.rounded(values, 0)

    def constant(self, number: Any) -> Any:
        """Its error in this precision is known, and so is that of its reciprocal: neither needs a margin."""
        if not 1e-300 < abs(number) < 1e300:
            return number
        fractions = math.frexp(number)[0] * 2**self._digits, math.frexp(1 / number)[0] * 2**self._digits
        error = max(abs(round(fraction) / fraction - 1) for fraction in fractions)
        return number * (1 + math.copysign(error * self.noise.gain / GAIN, self.noise.word()))

    def shifted(self, values: Any, size: Any) -> Any:
        """With the error of rounding something of another size."""
        return values + self.draws(values, self.reach * size)

    def recovered(self, part: Any, whole: Any) -> Any:
        """The factor by which a part is off when it is taken back out of a rounded whole, as in 1 - y."""
        ratio, wide = np.abs(whole / part), self.noise.at(frozenset())
        # Rounding loses no more than the part. A library's function saturates later, but does in the end.
        # A complex one need not, since its angle goes on turning.
        latest = np.inf if np.iscomplexobj(part) else self.arithmetic.accumulator_unit**-2
        of_library = np.where(ratio < latest, wide.reach * ratio, 0)
        return 1 + self.draws(part, np.maximum(np.fmin(self.reach * ratio, 4), of_library))

    def summed(self, total: Any, squares: Any, count: Any) -> Any:
        """With the errors of adding `count` terms one after another. `squares()` sums their squares."""
        arithmetic = self.arithmetic
        if self.noise.has_exact_sums and not arithmetic.has_narrow_sums:
            return total
        of_terms = squares()
        # Partial sums may be larger than any order of the terms makes them, as when a pivot is taken out.
        size = np.sqrt(of_terms * (1 if arithmetic.has_narrow_sums else 4) + squared(total))
        size = np.fmax(size, np.abs(total))
        size = np.where(size < np.inf, size, np.abs(total))
        reach = size * arithmetic.accumulation(count, self.noise.has_random_signs)
        if arithmetic.has_narrow_sums:  # Such a sum stalls on any terms of one sign, and may overflow.
            reach = (
                reach + arithmetic.sum_unit * np.nan_to_num(squared(total) * np.sqrt(count / of_terms)) / 16
            )
            reach = np.where(2 * size < arithmetic.largest_sum, reach, np.maximum(size, reach))
        return total + self.draws(
            total, self.noise.gain * _UNIT_VARIANCE * np.where(reach < np.inf, reach, 0)
        )

    def squares_of_runs(self, add_up: Callable[[Any], Any], terms: Any) -> Any:
        """A scatter may add one term many times over, and a run of them cancel only later."""
        signs = np.real(self.draws(terms, _UNIT_VARIANCE))
        return np.maximum(add_up(squared(terms)), squared(add_up(terms * signs)))

    def by_logarithm(self, total: Any, peak: Any, recomputed: float = 0) -> Any:
        """A sum of exp(x - peak) that is recovered from a rounded log-sum-exp, which is at least the peak.

        If x is `recomputed` from sums of so many products, it may differ from the x behind the logarithm.
        """
        logarithm = np.log(total)
        if np.size(peak) != np.size(total):
            peak = np.abs(peak).max(initial=0, where=np.isfinite(peak))
        whole = logarithm + np.reshape(peak, np.shape(total) if np.ndim(peak) else ())
        reach = np.minimum(self.reach * np.abs(whole), self.noise.gain * np.abs(logarithm))
        if recomputed:
            error = self.noise.gain * self.arithmetic.accumulation(recomputed, self.noise.has_random_signs)
            reach = np.minimum(reach + (self.reach + error) * np.abs(whole), _MOST_IN_EXPONENT)
        return total * np.exp(self.draws(whole, np.where(reach < np.inf, reach, 0)))

    def unseen(self, of_sums: float) -> float:
        """How many roundings of an operand stand for those of code that cannot be followed."""
        return 2 * (1 + self.noise.gain * of_sums / self.reach)

    def as_reciprocal(self, divisor: Any) -> Any:
        """A divisor that may overflow, or whose reciprocal is taken first and may underflow."""
        arithmetic = self.arithmetic
        if np.iscomplexobj(divisor):  # Its overflow gives NaN, and so is no way to a small result.
            return divisor
        if self.noise.index % 2 == 0:
            most = min(arithmetic.largest, 1 / arithmetic.flushable) * (1 - self.reach)
            divisor = np.where(np.abs(divisor) > most, divisor * np.inf, divisor)
        else:  # Where the reference itself overflows, a kernel need not.
            divisor = np.clip(divisor, -_MOST_DIVISOR, _MOST_DIVISOR)
        return 1 / self.underflowed(1 / divisor)


EXACT = Exact()


class Noise:
    """The errors of one sample."""

    def __init__(
        self,
        seed: str,
        index: int,
        arithmetic_of: Callable[[Dtypes], Arithmetic],
        has_random_signs: bool,
        has_exact_sums: bool,
    ) -> None:
        self.arithmetic_of, self.has_random_signs, self.has_exact_sums = (
            arithmetic_of,
            has_random_signs,
            has_exact_sums,
        )
        self.index, self.gain, self._random = index, gain_of(index), random.Random(f"{seed} {index}")
        # Some samples treat equal values apart, as a vector body and its tail may.
        self.by_position = np.random.default_rng(abs(self.word())) if index % 4 == 1 else None
        self._roundings: dict[Dtypes, Rounding] = {}

    def word(self) -> int:
        return self._random.getrandbits(64) - 2**63

    def draw(self) -> float:
        return self._random.uniform(-1, 1)

    def at(self, dtypes: Dtypes) -> Rounding:
        """For a value that depends on tensors of these dtypes."""
        if dtypes not in self._roundings:
            self._roundings[dtypes] = Rounding(self, self.arithmetic_of(dtypes))
        return self._roundings[dtypes]
