"""Functions of single numbers that loops in several families call."""

import math

import numpy as np

from optest.backends.numba_backend._compiling import helper


@helper
def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


@helper
def sigmoid_slope(x: float) -> float:
    decay = math.exp(-abs(x))
    return decay / ((1 + decay) * (1 + decay))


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
