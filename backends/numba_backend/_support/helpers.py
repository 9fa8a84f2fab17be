"""What the loops of several families call. An edit here recompiles them all."""

import math

import numpy as np

from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import ANY_ORDER, helper
from optest.backends.numba_backend._support.simd import exp

_ONE = np.float32(1)  # A plain 1 would widen float32 to float64, and halve the lanes.


@helper(forceinline=True)
def sigmoid(x: float) -> float:
    return _ONE / (_ONE + exp(-x))


@helper(forceinline=True)
def sigmoid_and_slope(x: float) -> tuple[float, float]:
    """By way of exp(-|x|), which neither overflows nor cancels in a saturated gate."""
    decay = exp(-abs(x))
    larger = _ONE / (_ONE + decay)
    smaller = decay * larger
    return (smaller if x < 0 else larger), smaller * larger


@helper(forceinline=True)
def sigmoid_slope(x: float) -> float:
    return sigmoid_and_slope(x)[1]


@helper
def softplus(x: float) -> float:
    return (x if x > 0 else 0.0) + math.log1p(math.exp(-abs(x)))


@helper
def clear(row: Array) -> None:
    for i in range(row.size):  # Assigning to a slice is far slower to compile.
        row[i] = 0


@helper
def beats(value: float, best: float, largest: bool) -> bool:
    """Whether `value` replaces `best` as the extreme. The first NaN wins."""
    return best == best and not (value <= best if largest else value >= best)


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
def exponentiate(row: Array, shift: float, out: Array) -> float:
    """Fill `out` with exp(row - shift), and return its sum."""
    for i in range(row.size):
        out[i] = exp(row[i] - shift)
    return sum_about(out, 0.0)  # In the same loop, a sum in float64 would halve the lanes of exp.


@helper
def mean_of(row: Array) -> float:
    origin = np.float64(row[0]) if row.size else 0.0
    if row.itemsize == 8:  # About one element the terms share a sign, and float64 has no digits to spare.
        origin += sum_about(row, origin) / row.size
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
