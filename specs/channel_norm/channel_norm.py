import math

import numpy as np

from optest.specs.row_norm.norms import Optional, affine, average, scaled, standardised


def group_norm(x: np.ndarray, weight: Optional, bias: Optional, *, groups: int, eps: float) -> np.ndarray:
    grouped = x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)
    return affine(standardised(grouped, (2,), eps).reshape(x.shape), weight, bias, 1)


def batch_norm(
    x: np.ndarray, mean: Optional, var: Optional, weight: Optional, bias: Optional, *, eps: float
) -> np.ndarray:
    flat = x.reshape(*x.shape[:2], math.prod(x.shape[2:]))
    if mean is None or var is None:
        normal = standardised(flat, (0, 2), eps)
    else:
        normal = scaled(flat - mean[:, None], var[:, None], eps)
    return affine(normal, weight, bias, 1).reshape(x.shape)


def instance_norm(x: np.ndarray, weight: Optional, bias: Optional, *, eps: float) -> np.ndarray:
    return affine(standardised(x, tuple(range(2, x.ndim)), eps), weight, bias, 1)


def batch_norm_training(
    x: np.ndarray,
    running_mean: np.ndarray,
    running_var: np.ndarray,
    weight: Optional,
    bias: Optional,
    *,
    momentum: float,
    eps: float,
    unbiased: bool,
) -> np.ndarray:
    axes, count = (0, *range(2, x.ndim)), len(x) * math.prod(x.shape[2:])
    mean = average(x, axes)
    running_mean += momentum * (mean.ravel() - running_mean)
    running_var += momentum * (((x - mean) ** 2).sum(axes) / (count - unbiased) - running_var)
    return batch_norm(x, None, None, weight, bias, eps=eps)
