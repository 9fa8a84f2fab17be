from typing import Any

import numpy as np

from optest import AnyOf
from optest.specs._rounding import accumulator_share


def peak(x: np.ndarray, axis: int) -> np.ndarray:
    return x.max(axis, keepdims=True, initial=-np.inf)


def log_shares(x: np.ndarray, axis: int) -> np.ndarray:
    gaps = x - peak(x, axis)
    return gaps - np.log(np.exp(gaps).sum(axis, keepdims=True))


def shares(x: np.ndarray, axis: int) -> np.ndarray:
    powers = np.exp(x - peak(x, axis))
    return powers / powers.sum(axis, keepdims=True)


def _or_beside_infinity(y: np.ndarray, limit: float, x: np.ndarray, axis: int) -> Any:
    if not np.isposinf(x).any():
        return y
    return AnyOf(y, np.where(np.isposinf(peak(x, axis)) & (x < np.inf), limit, y))


def softmax(x: np.ndarray, *, axis: int) -> Any:
    return _or_beside_infinity(shares(x, axis), 0, x, axis)


def log_softmax(x: np.ndarray, *, axis: int) -> Any:
    return _or_beside_infinity(log_shares(x, axis), -np.inf, x, axis)


def log_floor(x: np.ndarray, *, axis: int, case_dtype: np.dtype) -> np.ndarray:
    """The sum rounds at 1, and the log-sum-exp that x is measured from rounds at the row's peak."""
    return 1 + np.abs(peak(x, axis)) * accumulator_share(case_dtype)


def floor(x: np.ndarray, *, axis: int, case_dtype: np.dtype) -> np.ndarray:
    """An absolute error in the exponent is a relative one in the result."""
    return shares(x, axis) * (peak(x, axis) - x + log_floor(x, axis=axis, case_dtype=case_dtype))


def log_grad_floor(x: np.ndarray, *, axis: int, case_dtype: np.dtype) -> np.ndarray:
    """The shares are recovered from the rounded output, then multiplied by the sum of a row's cotangents."""
    return 1 + floor(x, axis=axis, case_dtype=case_dtype) * np.sqrt(x.shape[axis])
