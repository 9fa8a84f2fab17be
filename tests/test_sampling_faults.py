"""Biased draws from public reports, each beside a fair twin."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
from authoring import optest_command
from planting import assert_passes, backend_of, first_failure


def randint(fault, *, low, high, shape, dtype, seed):
    rng, count = np.random.default_rng(seed), high - low
    bits = rng.integers(0, 2**64, shape, np.uint64)
    if fault == "a remainder of 32 bits" and count <= 2**32:
        bits = bits >> np.uint64(32)
    if fault == "a product of 32 bits" and count <= 2**32:
        bits = (bits >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)
    if fault == "by way of float64":
        bits = np.asarray(rng.random(shape) * count).astype(np.uint64)
    if fault == "the last value never comes":
        count = max(count - 1, 1)
    return np.asarray((bits % np.uint64(count)).astype(np.int64) + low).astype(dtype)


def randperm(fault, *, n, dtype, seed):
    rng, out = np.random.default_rng(seed), list(range(n))
    if fault == "keys of 16 bits":
        return np.argsort(rng.integers(0, 2**16, n), kind="stable").astype(dtype)
    if fault == "a rotation":
        return np.roll(np.arange(n, dtype=dtype), rng.integers(n + 1))
    reach = {"no element stays": np.arange(n), "swaps with any place": n}.get(fault, np.arange(n) + 1)
    for i, j in reversed(list(enumerate((rng.random(n) * reach).astype(int).tolist()))):
        out[i], out[j] = out[j], out[i]
    return np.array(out, dtype)


def bernoulli(fault, x, *, seed):
    draws = np.random.default_rng(seed).random(x.shape[-1:] if fault == "rows share draws" else x.shape)
    if fault == "draws of 8 bits":
        draws = np.floor(draws * 256) / 256
    if fault == "draws round up to 1":
        draws = np.asarray(draws).astype(np.float16)
    return np.asarray(draws < x).astype(x.dtype)


def multinomial(fault, x, *, num_samples, replacement, seed):
    rng, weights = np.random.default_rng(seed), x.astype(float)
    if fault == "an epsilon is added":
        weights = weights + 1e-6
    if replacement:
        sums = weights.astype(ml_dtypes.bfloat16 if fault == "a running sum in bfloat16" else float).cumsum(
            -1
        )
        rows = np.atleast_2d(sums).astype(float)
        drawn = [np.searchsorted(row, rng.random(num_samples) * row[-1], "right") for row in rows]
        return np.array(drawn, np.int64).reshape(*x.shape[:-1], num_samples)
    noise = rng.random(x.shape) if fault == "uniform keys" else rng.exponential(size=x.shape)
    drawn = np.argsort(-weights / (noise[:1] if fault == "rows share draws" else noise), -1)[
        ..., :num_samples
    ]
    return np.sort(drawn) if fault == "the draws are sorted" else drawn


FAULTS = {
    (randint, "int64"): [
        "a remainder of 32 bits",
        "a product of 32 bits",
        "by way of float64",
        "the last value never comes",
    ],
    (randperm, "int64"): ["keys of 16 bits", "a rotation", "no element stays", "swaps with any place"],
    (bernoulli, "float32"): ["rows share draws", "draws of 8 bits", "draws round up to 1"],
    (multinomial, "float32"): [
        "an epsilon is added",
        "a running sum in bfloat16",
        "uniform keys",
        "rows share draws",
        "the draws are sorted",
    ],
}


@pytest.mark.parametrize(("kernel", "dtype"), FAULTS)
def test_the_twin_passes(kernel, dtype):
    assert_passes(backend_of(kernel.__name__, partial(kernel, None)), kernel.__name__, dtype, effort="quick")


@pytest.mark.parametrize(("kernel", "dtype", "fault"), [(*key, one) for key in FAULTS for one in FAULTS[key]])
def test_the_bias_is_caught_at_quick_effort(kernel, dtype, fault):
    backend = backend_of(kernel.__name__, partial(kernel, fault))
    found = first_failure(backend, kernel.__name__, dtype, effort="quick")
    assert not found.symptom.endswith("Error"), found.message


def test_the_audit_asks_nothing_that_draws_cannot_show():
    """No order among fair draws, no last digits of a weight, and no dtype but that of the case."""
    done = optest_command("audit", "--op=randperm", "--op=multinomial", "--dtype=int32", "--dtype=float32")
    assert done.status == 0, done.text
