import math

import numpy as np

from optest.specs.row_norm.norms import Norm, Op, Optional


@Op
def group_norm(x: np.ndarray, weight: Optional, bias: Optional, *, groups: int, eps: float) -> Norm:
    members = x.shape[1] // groups
    grouped = x.reshape(len(x), groups, members, math.prod(x.shape[2:]))
    return Norm(x.shape, grouped, (2, 3), (1, groups, members, 1), weight, bias, eps)


@Op
def batch_norm(
    x: np.ndarray, mean: Optional, var: Optional, weight: Optional, bias: Optional, *, eps: float
) -> Norm:
    flat, channels = x.reshape(*x.shape[:2], math.prod(x.shape[2:])), (1, x.shape[1], 1)
    if mean is None or var is None:
        return Norm(x.shape, flat, (0, 2), channels, weight, bias, eps)
    return Norm(x.shape, flat, (), channels, weight, bias, eps, mean[:, None], var[:, None])
