import math

import numpy as np

_MOST = 2**26  # The search for a cause mixes the attrs of different cases, which may span far more.


def _count(start: float, stop: float, step: float) -> int:
    are_whole = all(isinstance(number, int) for number in (start, stop, step))
    count = int(-((start - stop) // step)) if are_whole else math.ceil((stop - start) / step)
    if count > _MOST:
        raise ValueError(f"{count:,} elements are too many to check")
    return count


def arange(*, start: float, stop: float, step: float) -> np.ndarray:
    return start + np.arange(_count(start, stop, step)) * step


def arange_in_dtype(*, start: float, stop: float, step: float, dtype: np.dtype) -> np.ndarray:
    """A kernel may count in the result's own dtype."""
    return start + np.arange(_count(start, stop, step)).astype(int if dtype.kind in "iu" else dtype) * step


def linspace(*, start: float, stop: float, num: int, endpoint: bool) -> np.ndarray:
    return linspace_in_dtype(start=start, stop=stop, num=num, endpoint=endpoint, dtype=np.dtype(float))


def linspace_in_dtype(*, start: float, stop: float, num: int, endpoint: bool, dtype: np.dtype) -> np.ndarray:
    return start + (np.arange(num) / max(num - endpoint, 1)).astype(dtype) * (stop - start)
