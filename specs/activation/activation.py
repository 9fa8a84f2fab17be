import numpy as np

from optest import AnyOf


def relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def leaky_relu(x: np.ndarray, *, negative_slope: float) -> np.ndarray:
    return np.where(x > 0, x, negative_slope * x)


def elu(x: np.ndarray, *, alpha: float) -> np.ndarray:
    return np.where(x > 0, x, alpha * np.expm1(x))


def celu(x: np.ndarray, *, alpha: float) -> np.ndarray:
    return np.where(x > 0, x, alpha * np.expm1(x / alpha))


def sigmoid(x: np.ndarray) -> np.ndarray:
    if x.dtype.kind != "c":
        return 1 / (1 + np.exp(-x))
    is_low = x.real < 0  # There exp(-x) may overflow, and a complex infinity has no reciprocal.
    small = np.exp(np.where(is_low, x, -x))
    return np.where(is_low, small, 1) / (1 + small)


def log_sigmoid(x: np.ndarray) -> np.ndarray:
    return np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))


def softplus(x: np.ndarray) -> AnyOf:
    out = -log_sigmoid(-x)
    return AnyOf(out, np.where(x > 20, x, out))


def gated(x: np.ndarray, gate: np.ndarray, factor: np.ndarray | float = 1.0) -> np.ndarray | AnyOf:
    """x times a gate that closes towards -inf, where both the limit and the product are accepted."""
    product, is_closed = x * gate * factor, x == -np.inf
    return AnyOf(np.where(is_closed, 0 * factor, product), product) if is_closed.any() else product


def silu(x: np.ndarray) -> np.ndarray | AnyOf:
    return gated(x, sigmoid(x))


def hardswish(x: np.ndarray) -> np.ndarray | AnyOf:
    return gated(x, np.clip(x + 3, 0, 6) / 6)


def hardsigmoid(x: np.ndarray) -> np.ndarray:
    return np.clip(x + 3, 0, 6) / 6


def hardtanh(x: np.ndarray, *, min_val: float, max_val: float) -> np.ndarray:
    return np.clip(x, min_val, max_val)


def mish(x: np.ndarray) -> np.ndarray | AnyOf:
    return gated(x, np.tanh(-log_sigmoid(-x)))


def selu(x: np.ndarray) -> np.ndarray:
    return 1.0507009873554805 * elu(x, alpha=1.6732632423543772)


def softshrink(x: np.ndarray, *, lambd: float) -> np.ndarray:
    return np.sign(x) * np.maximum(np.abs(x) - lambd, 0)


def prelu(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    slopes = weight.reshape(() if weight.size == 1 else (weight.size, *(1,) * (x.ndim - 2)))
    return np.where(x > 0, x, slopes * x)
