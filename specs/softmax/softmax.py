from typing import Any

import numpy as np

from optest import AnyOf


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
