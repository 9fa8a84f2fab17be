import numpy as np


def matmul(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x @ y


def linear(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    return x @ weight.T + (0 if bias is None else bias)
