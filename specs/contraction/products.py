import numpy as np

from optest import AnyOf


def matmul(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x @ y


def linear(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    return x @ weight.T + (0 if bias is None else bias)


def addmm(
    x: np.ndarray, mat1: np.ndarray, mat2: np.ndarray, *, beta: float, alpha: float
) -> np.ndarray | AnyOf:
    start = beta * x if beta else np.zeros_like(x)
    out = start + alpha * (mat1 @ mat2)
    return out if alpha or np.isfinite(out).all() else AnyOf(out, start)
