"""Random initialisers whose elements depend on one another."""

import math
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from scipy import stats

import optest

_COIN = stats.bernoulli(0.5)


def orthogonal_(out: np.ndarray, x: np.ndarray, *, gain: float) -> dict[str, Any]:
    if not out.size:
        return {}
    matrix = out.reshape(len(out), -1) / gain
    tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T
    length, count = tall.shape
    optest.close(tall.T @ tall, np.eye(count))
    # Turning a row or a column round leaves the law as it is, so these signs are independent coins.
    samples = {
        "the signs of the diagonal": (np.diagonal(tall) > 0, _COIN),
        "the signs of the first column": (tall[:, 0] > 0, _COIN),
    }
    if (
        length > 1
    ):  # A unit vector's entry, on [-1, 1]. Rounding aside, they are less spread than independent ones.
        samples["the entries"] = tall.ravel()[:: tall.size // 2048 | 1], _entry_law(length)
    return samples


@cache
def _entry_law(length: int) -> Any:
    return stats.beta((length - 1) / 2, (length - 1) / 2, loc=-1, scale=2)


def sparse_(
    out: np.ndarray, x: np.ndarray, *, sparsity: float, std: float, case_dtype: np.dtype
) -> dict[str, Any]:
    rows, is_zero = len(out), out == 0
    due, zeros = math.ceil(sparsity * rows), is_zero.sum(axis=0)
    assert (zeros >= due).all(), f"a column has {zeros.min()} zeros, wanted {due}"
    # A draw can itself be 0: by underflow, or from a generator's finite supply of uniforms.
    chance = float(ml_dtypes.finfo(case_dtype).smallest_subnormal) / std + 2.0**-20
    spare = stats.binom.isf(1e-12, out.size, chance) if (zeros > due).any() else 0
    assert (zeros - due).sum() <= spare, f"a column has {zeros.max()} zeros, wanted {due}"
    values = out[~is_zero]
    halves = values[: len(values) // 2 * 2].reshape(-1, 2)
    samples = {
        "the other entries": (values, stats.norm(0, std)),
        "the products of neighbours' signs": ((halves[:, 0] > 0) == (halves[:, 1] > 0), _COIN),
    }
    if 0 < due < rows and out.size:
        marks = is_zero[:, zeros == due]
        for name, chosen in (("the upper half", slice(rows // 2)), ("even rows", slice(None, None, 2))):
            samples[f"the zeros in {name}"] = marks[chosen].sum(axis=0), _among(rows, due, len(marks[chosen]))
        shared = (marks[:, 1:] & marks[:, :-1]).sum(axis=0)
        samples["the zeros that neighbouring columns share"] = shared, _among(rows, due, due)
    return samples


@cache
def _among(rows: int, zeros: int, chosen: int) -> Any:
    """The number of zeros among some rows, as a table: SciPy's hypergeom is slow on many samples."""
    counts = np.arange(min(zeros, chosen) + 1)
    chances = np.exp(stats.hypergeom.logpmf(counts, rows, zeros, chosen))
    return _Table(chances / chances.sum())


class _Table:
    def __init__(self, chances: np.ndarray) -> None:
        self.chances = chances

    def support(self) -> tuple[int, int]:
        return 0, len(self.chances) - 1

    def pmf(self, counts: np.ndarray) -> np.ndarray:
        return self.chances[counts.astype(int)]

    def cdf(self, counts: np.ndarray) -> np.ndarray:
        return np.cumsum(self.chances)[counts.astype(int)]
