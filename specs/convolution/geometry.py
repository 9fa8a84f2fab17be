from typing import Any

import numpy as np

PerAxis = int | tuple[int, ...]


def per_axis(value: Any, x: np.ndarray) -> np.ndarray:
    """An attr's value for each axis of x after the batch and the channels."""
    return np.full(x.ndim - 2, value)


def margins(
    x: np.ndarray,
    reach: np.ndarray,
    stride: np.ndarray,
    padding: PerAxis | str,
    padding_end: PerAxis | None,
    auto_pad: str | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The padding before and after each axis. `reach` is from a window's first tap to its last."""
    if auto_pad is None and padding != "same":
        return per_axis(padding, x), per_axis(padding if padding_end is None else padding_end, x)
    after_last_start = (per_axis(x.shape[2:], x) - 1) % stride
    needed = np.maximum(reach - after_last_start, 0)
    less, more = needed // 2, (needed + 1) // 2
    return (more, less) if auto_pad == "same_lower" else (less, more)
