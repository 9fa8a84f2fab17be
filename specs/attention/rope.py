import numpy as np


def rope(
    x: np.ndarray, cos: np.ndarray, sin: np.ndarray, positions: np.ndarray | None = None, *, interleaved: bool
) -> np.ndarray:
    if positions is not None:
        cos, sin = cos[positions[:, None]], sin[positions[:, None]]
    half = x.shape[-1] // 2
    first, second = (
        (np.s_[..., ::2], np.s_[..., 1::2]) if interleaved else (np.s_[..., :half], np.s_[..., half:])
    )
    out = np.empty_like(x)
    out[first] = x[first] * cos - x[second] * sin
    out[second] = x[first] * sin + x[second] * cos
    return out
