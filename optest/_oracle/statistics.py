"""Tests of samples against a distribution, each with a bound on its chance of a false alarm."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import float_of, is_float

# A run makes under a million comparisons, so its chance of any false alarm is under 1e-6.
ALARM = 1e-12
_SIGMAS = 7.14  # The two-sided normal quantile of ALARM.
_SHARES = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4])
_EDGES = np.concatenate([_SHARES, [0.5], 1 - _SHARES[::-1]])


class Ranks(NamedTuple):
    """Where samples fall in their law, as intervals: uniform on [0, 1] if they follow it."""

    low: np.ndarray
    high: np.ndarray
    surprise: float  # Minus the log of the chance of drawing these very samples again.


class Flaw(NamedTuple):
    symptom: str
    message: str


def ranks(samples: np.ndarray, law: Any, dtype: np.dtype, rng: np.random.Generator) -> Ranks | Flaw:
    """`dtype` is what the samples were rounded to."""
    from scipy import special

    values = samples.astype(float)
    least, most = law.support()
    draws, spread_out = _distinct(samples, values, law)
    if _is_discrete(law):
        mass = spread_out(law.pmf(draws))
        low = high = spread_out(law.cdf(draws)) - rng.random(values.shape) * mass
        is_possible = mass > 0
    else:
        slack = _slack(draws, law, dtype)
        low, high = spread_out(law.cdf(draws - slack)), spread_out(law.cdf(draws + slack))
        mass = high - low
        edge = np.minimum(slack, _spacing(draws, dtype))
        is_possible = spread_out((least - edge <= draws) & (draws <= most + edge))
    if not np.all(is_possible):
        stray = np.broadcast_to(values, np.shape(is_possible))[~is_possible]
        support = f"[{np.min(least):g}, {np.max(most):g}]"
        some = f"{stray.size} of {values.size} draws, such as {stray[0]:g},"
        return Flaw("support", f"{some} are impossible on {support}")
    # A few elements left at zero barely move any statistic. No generator is so coarse as to give this many.
    if not _is_discrete(law) and (zeros := np.count_nonzero(values == 0)):
        chance = min(4 * np.max(mass * (values == 0)) + 1 / 64, 1)
        if special.bdtrc(zeros - 1, values.size, chance) < ALARM:
            return Flaw("zeros", f"{zeros} of {values.size} draws are exactly 0")
    return Ranks(np.ravel(low), np.ravel(high), float(-np.log(np.clip(mass, 1e-6, 1)).sum()))


def _distinct(samples: np.ndarray, values: np.ndarray, law: Any) -> tuple[np.ndarray, Callable[[Any], Any]]:
    """The values to ask the law about, and the way from its answers back to one for each sample.

    Many samples of a narrow dtype repeat, which helps unless each element has parameters of its own.
    """
    if samples.itemsize > 2 or samples.size < 4096 or np.ndim(law.cdf(np.zeros(()))):
        return values, np.asarray
    codes = samples.view(f"u{samples.itemsize}")
    is_seen = np.bincount(codes.ravel()) > 0
    places = (is_seen.cumsum() - 1)[codes]
    return np.flatnonzero(is_seen).astype(codes.dtype).view(samples.dtype).astype(float), lambda a: a[places]


def _is_discrete(law: Any) -> bool:
    return hasattr(getattr(law, "dist", law), "pmf") and not hasattr(getattr(law, "dist", law), "pdf")


def _spacing(values: np.ndarray, dtype: np.dtype) -> Any:
    if not is_float(dtype):
        return 0.0
    info = float_of(dtype).info
    return float(info.eps) * np.abs(values) + float(info.smallest_subnormal)


def _slack(values: np.ndarray, law: Any, dtype: np.dtype) -> Any:
    """How far rounding may move a draw: its own rounding, and that of a unit draw before it is scaled."""
    if not is_float(dtype):
        return 0.0
    spread = law.ppf(0.75) - law.ppf(0.25) if hasattr(law, "ppf") else law.icdf(0.75) - law.icdf(0.25)
    return _spacing(values, dtype) + float_of(dtype).unit * spread


def distribution_flaws(low: np.ndarray, high: np.ndarray) -> Iterator[Flaw]:
    """Every statistic takes the end of each interval that favours the samples."""
    from scipy import special

    count = low.size
    if min(high.min(), 1 - low.max()) < ALARM / count / 10:
        yield Flaw("outlier", f"one of {count} draws lies where the law puts next to none")
    if (reach := min(high.max(), 1 - low.min())) ** count < ALARM:
        tail = f"the last {1 - reach:.2g} of one of the law's tails"
        yield Flaw("distribution", f"none of {count} draws lies in {tail}")
    lowest, highest = (special.ndtri(np.clip(end, 1e-16, 1 - 1e-16)) for end in (low, high))
    scores = (lowest + highest) / 2
    if max(lowest.sum(), -highest.sum()) > _SIGMAS * math.sqrt(count):
        yield Flaw("mean", f"the mean of {count} draws is off by {scores.mean():+.3g} standard deviations")
    nearest, farthest = np.clip(0, lowest, highest), np.maximum(-lowest, highest)
    if min(special.chdtrc(count, nearest @ nearest), special.chdtr(count, farthest @ farthest)) < ALARM:
        spread = np.sqrt(np.mean(scores**2))
        yield Flaw("spread", f"the spread of {count} draws is {spread:.4g} times the law's")
    surely_below = np.array([np.count_nonzero(high < edge) for edge in _EDGES])
    maybe_below = np.array([np.count_nonzero(low <= edge) for edge in _EDGES])
    too_many = np.where(surely_below > 0, special.bdtrc(np.maximum(surely_below - 1, 0), count, _EDGES), 1)
    chance = np.minimum(too_many, special.bdtr(maybe_below, count, _EDGES))
    if chance.min() < ALARM:
        worst = chance.argmin()
        share = (surely_below[worst] + maybe_below[worst]) / 2 / count
        point = f"the law's {_EDGES[worst]:.3%} point"
        yield Flaw("distribution", f"{share:.3%} of {count} draws lie below {point}")


def dependence_flaws(low: np.ndarray, high: np.ndarray, per_call: int) -> Iterator[Flaw]:
    """Correlation at every lag, along the array and on into the next seed's, of ranks and of their sizes."""
    from scipy import fft

    count, length = low.size, fft.next_fast_len(2 * low.size, real=True)
    centred = (low + high) / 2 - 0.5
    pairs = count - np.arange(1, count)
    for kind, series in (("draws", centred), ("the sizes of draws", np.abs(centred))):
        series = series - series.mean()
        variance = series @ series / count
        if count < 32 or variance < 1e-3:
            continue
        spectrum = fft.rfft(series.astype(np.float32), length)
        sums = fft.irfft(spectrum.real**2 + spectrum.imag**2, length)[1:count] / variance
        # Bernstein's bound, for every lag at once.
        log_odds, largest = math.log(2 * count / ALARM), np.abs(series).max() ** 2 / variance
        excess = np.abs(sums) / (np.sqrt(2 * pairs * log_odds) + 2 / 3 * largest * log_odds)
        if excess.max() > 1:
            lag = int(excess.argmax()) + 1
            is_next_seed = lag > per_call // 2 + 1 and per_call < count
            which = f"{kind} from neighbouring seeds" if is_next_seed else f"{kind} {lag} apart"
            yield Flaw("dependence", f"{which} have a correlation of {sums[lag - 1] / pairs[lag - 1]:.2f}")
