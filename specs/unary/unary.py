import numpy as np

from optest import AnyOf


def sign(x: np.ndarray) -> AnyOf:
    return AnyOf(np.sign(x), np.where(np.isnan(x), 0, np.sign(x)))


def round_half_even(x: np.ndarray) -> np.ndarray:
    return np.rint(x) if x.dtype.kind == "f" else x


def rsqrt(x: np.ndarray) -> AnyOf:
    out = 1 / np.sqrt(x)
    return AnyOf(out, np.abs(out))


def flat_grad(dout: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
    return {"x": np.zeros_like(x)}
