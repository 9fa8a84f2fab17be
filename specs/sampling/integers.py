import math
from typing import Any

import numpy as np

from optest.specs.sampling.laws import Uniform

_EXACT_IN_FLOAT64 = 2**53


def randint(*, shape: tuple[int, ...]) -> np.ndarray:
    return np.ma.array(np.zeros(shape, int), mask=True)


def randint_law(*, low: int, high: int) -> Uniform | None:
    """Laws are worked out in float64, which cannot tell a few huge numbers apart."""
    return Uniform(low, high) if abs(low) < _EXACT_IN_FLOAT64 else None


def in_range_to_the_last_bit(out: np.ndarray, *, low: int, high: int) -> dict[str, Any]:
    """Quantiles see only a draw's leading digits, and remainders the last ones."""
    assert not out.size or low <= int(out.min()) <= int(out.max()) < high, "a draw is outside [low, high)"
    steps = out.astype(np.int64) - low
    divisors = [divisor for divisor in (2, 3, 256) if (high - low) % divisor == 0]
    return {f"(out - low) % {divisor}": (steps % divisor, Uniform(0, divisor)) for divisor in divisors}


def randperm(*, n: int) -> np.ndarray:
    return np.ma.array(np.arange(n), mask=True)


def is_a_fair_shuffle(out: np.ndarray, *, n: int) -> dict[str, Any]:
    """Under a fair shuffle, the elements of each sample are independent and exactly uniform."""
    assert np.array_equal(np.sort(out), np.arange(n)), "out is not a permutation of 0 to n - 1"
    if n < 2:
        return {}
    if n <= 5:
        rank = sum(
            int((out[place:] < out[place]).sum()) * math.factorial(n - 1 - place) for place in range(n)
        )
        return {"its rank among all orders": (np.array([rank]), Uniform(0, math.factorial(n)))}
    half, quarter = n // 2, n // 4
    samples = {
        "the first element": (out[:1], Uniform(0, n)),
        "the last element": (out[-1:], Uniform(0, n)),
        "the step between the first two": ((out[1:2] - out[0]) % n, Uniform(1, n)),
        "the length of the cycle through 0": (np.array([_cycle_length(out.tolist())]), Uniform(1, n + 1)),
    }
    # Which of a pair is the larger is a fair coin, in the order of the places and in that of the values.
    for kind, order in ("elements", out), ("the places of values", np.argsort(out)):
        pairs = {
            f"neighbouring {kind}": (order[: 2 * half : 2], order[1::2]),
            f"{kind} a half apart": (order[:half], order[half : 2 * half]),
            f"{kind} a quarter apart": (order[:quarter], order[quarter : 2 * quarter]),
        }
        samples |= {
            f"rises in {name}": ((a < b).astype(int), Uniform(0, 2)) for name, (a, b) in pairs.items()
        }
    return samples


def _cycle_length(successors: list[int]) -> int:
    length, place = 1, successors[0]
    while place:
        length, place = length + 1, successors[place]
    return length
