import math

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import widen
from optest.backends._rules import floating, index_dtype, require, rule
from optest.backends._types import Array, Shape

kernels = Family()


@rule("randint")
def randint_rule(*, low: int, high: int, shape: Shape, dtype: np.dtype) -> None:
    if dtype not in (np.int64, np.int32, np.int8, np.uint8):
        raise TypeError(f"dtype must be int64, int32, int8 or uint8, not {dtype}")
    require(low < high, f"no whole number lies in [{low}, {high})")
    require(np.iinfo(dtype).min <= low and high - 1 <= np.iinfo(dtype).max, f"{dtype} lacks [{low}, {high})")
    require(min(shape, default=0) >= 0, f"the shape {shape} has a negative extent")


@kernels.op("randint")
def randint(xp: Namespace, *, low: int, high: int, shape: Shape, dtype: np.dtype, seed: int) -> Array:
    draws = xp.random.default_rng(seed).integers(low, high, math.prod(shape), dtype=xp.int64)
    return draws.astype(dtype, copy=False).reshape(shape)


@rule("randperm")
def randperm_rule(*, n: int, dtype: np.dtype) -> None:
    index_dtype(dtype=np.empty(0, dtype))
    require(0 <= n <= np.iinfo(dtype).max + 1, f"n = {n} is negative, or too large for {dtype}")


@kernels.op("randperm")
def randperm(xp: Namespace, *, n: int, dtype: np.dtype, seed: int) -> Array:
    return xp.argsort(xp.random.default_rng(seed).random(n)).astype(dtype, copy=False)


@rule("bernoulli")
def bernoulli_rule(x: Array) -> None:
    floating(x=x)
    require(((widen(x) >= 0) & (widen(x) <= 1)).all(), "x must lie in [0, 1]")


@kernels.op("bernoulli")
def bernoulli(xp: Namespace, x: Array, *, seed: int) -> Array:
    return (xp.random.default_rng(seed).random(x.size).reshape(x.shape) < x).astype(x.dtype)


@rule("multinomial")
def multinomial_rule(x: Array, *, num_samples: int, replacement: bool) -> None:
    floating(x=x)
    require(x.ndim in (1, 2), f"x must be a vector or a matrix, not {x.shape}")
    require(num_samples > 0, f"num_samples must be positive, not {num_samples}")
    weights, needed = widen(x), 1 if replacement else num_samples
    require(((weights >= 0) & (weights < math.inf)).all(), "the weights must be finite, and not negative")
    has_enough = x.shape[-1] >= needed and ((weights > 0).sum(-1) >= needed).all()
    require(has_enough, f"each row needs at least {needed} positive weights")


@kernels.op("multinomial")
def multinomial(xp: Namespace, x: Array, *, num_samples: int, replacement: bool, seed: int) -> Array:
    rng, weights = xp.random.default_rng(seed), x.astype(xp.float64).reshape(-1, x.shape[-1])
    if replacement or num_samples == 1:
        drawn = _first_past(xp, weights, rng.random((len(weights), num_samples)))
    else:  # Each index arrives after an exponential time, at the rate of its weight.
        times = xp.where(weights > 0, -xp.log1p(-rng.random(weights.shape)) / weights, math.inf)
        drawn = xp.argsort(times, -1)[:, :num_samples]
    return drawn.astype(xp.int64).reshape(*x.shape[:-1], num_samples)


def _first_past(xp: Namespace, weights: Array, shares: Array) -> Array:
    """Where a row's running sum first passes each share of its total, by bisection in all rows at once."""
    sums = xp.cumsum(weights, -1)
    targets, rows = shares * sums[:, -1:], xp.arange(len(sums))[:, None]
    last, passed = sums.shape[1] - 1, xp.zeros(shares.shape, xp.int64)
    for bit in reversed(range(last.bit_length())):
        further = xp.minimum(passed + (1 << bit), last)
        passed = xp.where(sums[rows, further - 1] <= targets, further, passed)
    return passed
