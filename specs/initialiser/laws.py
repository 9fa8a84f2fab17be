"""Initialisers whose elements are independent draws. An empty tensor, or no spread, leaves no law."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import stats

# Each takes SciPy a millisecond to make, which is longer than a small case takes to check.
_uniform, _normal = lru_cache(stats.uniform), lru_cache(stats.norm)


def uniform_(x: np.ndarray, *, a: float, b: float) -> Any:
    return _uniform(a, b - a) if a < b else None


def normal_(x: np.ndarray, *, mean: float, std: float) -> Any:
    return _normal_for(x, mean, std) if std else None


def uniform_without_width(
    out: np.ndarray, x: np.ndarray, *, a: float, b: float, case_dtype: np.dtype
) -> None:
    assert a < b or _is_all(out, case_dtype.type(a)), "with a = b, every element must be a"


def normal_without_width(
    out: np.ndarray, x: np.ndarray, *, mean: float, std: float, case_dtype: np.dtype
) -> None:
    assert std or _is_all(out, case_dtype.type(mean)), "with std = 0, every element must be the mean"


def trunc_normal_(x: np.ndarray, *, mean: float, std: float, a: float, b: float) -> Any:
    return _truncated_normal(mean, std, a, b)


@lru_cache
def _truncated_normal(mean: float, std: float, a: float, b: float) -> Any:
    return _TruncatedNormal(a=(a - mean) / std, b=(b - mean) / std)(mean, std)


class _TruncatedNormal(stats.rv_continuous):
    """scipy.stats.truncnorm takes a second for a hundred thousand samples."""

    def _cdf(self, z: np.ndarray) -> np.ndarray:
        tail = stats.norm.sf if self.a > 0 else stats.norm.cdf  # The small one, which keeps its digits.
        return (tail(z) - tail(self.a)) / (tail(self.b) - tail(self.a))

    def _ppf(self, share: np.ndarray) -> np.ndarray:
        return stats.truncnorm.ppf(share, self.a, self.b)


def xavier_uniform_(x: np.ndarray, *, gain: float, fan_in: float | None, fan_out: float | None) -> Any:
    return _centred_uniform(_xavier_std(x, gain, fan_in, fan_out)) if x.size else None


def xavier_normal_(x: np.ndarray, *, gain: float, fan_in: float | None, fan_out: float | None) -> Any:
    return _normal_for(x, 0, _xavier_std(x, gain, fan_in, fan_out)) if x.size else None


def kaiming_uniform_(x: np.ndarray, *, a: float, mode: str, nonlinearity: str) -> Any:
    return _centred_uniform(_kaiming_std(x, a, mode, nonlinearity)) if x.size else None


def kaiming_normal_(x: np.ndarray, *, a: float, mode: str, nonlinearity: str) -> Any:
    return _normal_for(x, 0, _kaiming_std(x, a, mode, nonlinearity)) if x.size else None


def _normal_for(x: np.ndarray, mean: float, std: float) -> Any:
    """The parts of a complex number share the variance."""
    return _normal(mean, std / math.sqrt(2) if x.dtype.kind == "c" else std)


def _is_all(out: np.ndarray, value: Any) -> bool:
    return bool((out == (value * (1 + 1j) if out.dtype.kind == "c" else value)).all())


def _centred_uniform(std: float) -> Any:
    return _uniform(-math.sqrt(3) * std, 2 * math.sqrt(3) * std)


def _fans(x: np.ndarray) -> dict[str, float]:
    if x.ndim > 2:
        return {"fan_in": x.size / x.shape[0], "fan_out": x.size / x.shape[1]}
    extents = x.shape or (1,)
    return {"fan_in": extents[0], "fan_out": extents[-1]}


def _xavier_std(x: np.ndarray, gain: float, fan_in: float | None, fan_out: float | None) -> float:
    own = _fans(x)
    return gain * math.sqrt(2 / ((fan_in or own["fan_in"]) + (fan_out or own["fan_out"])))


def _kaiming_std(x: np.ndarray, a: float, mode: str, nonlinearity: str) -> float:
    squared_gain = {"relu": 2, "leaky_relu": 2 / (1 + a * a), "tanh": 25 / 9, "selu": 9 / 16}.get(
        nonlinearity, 1
    )
    return math.sqrt(squared_gain / _fans(x)[mode])
