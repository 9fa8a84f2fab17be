import numpy as np

from optest.specs.row_norm.norms import Norm, Op, Optional


def _last_axis(x: np.ndarray) -> tuple[int, ...]:
    return (1,) * (x.ndim - 1) + x.shape[-1:]


@Op
def layer_norm(x: np.ndarray, weight: Optional, bias: Optional, *, eps: float) -> Norm:
    return Norm(x.shape, x, (-1,), _last_axis(x), weight, bias, eps)


@Op
def rms_norm(x: np.ndarray, weight: Optional, *, eps: float) -> Norm:
    return Norm(x.shape, x, (-1,), _last_axis(x), weight, None, eps, mean=0)
