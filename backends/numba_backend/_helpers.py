"""What the loops of several families call. An edit here recompiles them all."""

import math

import numpy as np

from optest.backends._types import Array
from optest.backends.numba_backend._compiling import ANY_ORDER, helper


@helper
def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


@helper
def sigmoid_slope(x: float) -> float:
    decay = math.exp(-abs(x))
    return decay / ((1 + decay) * (1 + decay))


@helper
def softplus(x: float) -> float:
    return (x if x > 0 else 0.0) + math.log1p(math.exp(-abs(x)))


@helper
def beats(value: float, best: float, largest: bool) -> bool:
    """Whether `value` replaces `best` as the extreme. The first NaN wins."""
    return best == best and not (value <= best if largest else value >= best)


@helper
def peak(row: Array) -> float:
    """The largest element that is not NaN."""
    top = row.dtype.type(-math.inf)
    for i in range(row.size):
        top = row[i] if row[i] > top else top
    return top


@helper(fastmath=ANY_ORDER)
def exponentiate(row: Array, shift: float, out: Array) -> float:
    """Fill `out` with exp(row - shift), and return its sum."""
    total = 0.0
    for i in range(row.size):
        out[i] = math.exp(row[i] - shift)
        total += out[i]
    return total


@helper(fastmath=ANY_ORDER)
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += np.float64(a[i]) * b[i]
    return total


@helper(fastmath=ANY_ORDER)
def sum_about(row: Array, origin: float) -> float:
    """The sum of row - origin. An origin among the elements keeps a large mean from costing digits."""
    total = 0.0
    for i in range(row.size):
        total += row[i] - origin
    return total


@helper(fastmath=ANY_ORDER)
def squares_about(row: Array, origin: float) -> float:
    total = 0.0
    for i in range(row.size):
        deviation = row[i] - origin
        total += deviation * deviation
    return total


@helper
def mean_of(row: Array) -> float:
    origin = np.float64(row[0]) if row.size else 0.0
    return origin + sum_about(row, origin) / row.size


@helper
def uniform_draw(key: np.uint64, counter: int) -> float:
    """Draw number `counter`, in [0, 1), of a SplitMix64 stream. Draws can be made in any order."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@helper
def normal_draw(key: np.uint64, counter: int) -> float:
    """Box-Muller, on the uniform draws 2 * counter and the next."""
    radius = math.sqrt(-2 * math.log(1 - uniform_draw(key, 2 * counter)))
    return radius * math.cos(2 * math.pi * uniform_draw(key, 2 * counter + 1))


def stream_keys(seed: int, count: int) -> np.ndarray:
    """Keys of unrelated streams. Seed 0 draws fresh ones."""
    return np.random.SeedSequence(seed or None).generate_state(count, np.uint64)
