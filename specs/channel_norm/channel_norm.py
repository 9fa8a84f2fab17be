import math

import numpy as np

from optest.specs.row_norm.norms import Optional, affine, scaled, standardised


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
