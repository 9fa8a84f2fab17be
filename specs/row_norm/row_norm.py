import numpy as np

from optest.specs.row_norm.norms import Optional, affine, average, scaled, standardised


def layer_norm(x: np.ndarray, weight: Optional, bias: Optional, *, eps: float) -> np.ndarray:
    return affine(standardised(x, (-1,), eps), weight, bias, -1)


def rms_norm(x: np.ndarray, weight: Optional, *, eps: float) -> np.ndarray:
    return affine(scaled(x, average(x**2, (-1,)), eps), weight, None, -1)


def fused_add_rms_norm(
    x: np.ndarray, residual: np.ndarray, weight: np.ndarray, *, eps: float
) -> tuple[np.ndarray, np.ndarray]:
    stream = x + residual
    return rms_norm(stream, weight, eps=eps), stream
