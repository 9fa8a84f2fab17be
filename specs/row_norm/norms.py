"""Each norm is (x - mean) * rstd * weight + bias. They differ in which elements share their statistics."""

import math

import numpy as np

Optional = np.ndarray | None


def average(values: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    return values.sum(axes, keepdims=True) / max(math.prod(values.shape[axis] for axis in axes), 1)


def scaled(centred: np.ndarray, var: np.ndarray, eps: float) -> np.ndarray:
    return centred * (var + eps) ** -0.5


def standardised(x: np.ndarray, axes: tuple[int, ...], eps: float) -> np.ndarray:
    centred = x - average(x, axes)
    return scaled(centred, average(centred**2, axes), eps)


def affine(y: np.ndarray, weight: Optional, bias: Optional, axis: int) -> np.ndarray:
    """With one weight and one bias for each place along `axis`."""
    shape = (y.shape[axis], *[1] * (y.ndim - 1 - axis % y.ndim))
    y = y if weight is None else y * weight.reshape(shape)
    return y if bias is None else y + bias.reshape(shape)
