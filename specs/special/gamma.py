import numpy as np
from scipy.special import digamma, gammaln

from optest import AnyOf


def lgamma(x: np.ndarray) -> np.ndarray | AnyOf:
    out, has_no_limit = gammaln(x), x == -np.inf
    if not has_no_limit.any():
        return out
    return AnyOf(*(np.where(has_no_limit, answer, out) for answer in (np.inf, -np.inf, np.nan)))


def formula(x: np.ndarray, *, case_dtype: np.dtype) -> np.ndarray | AnyOf:
    """Lanczos's and Stirling's series are taken further up, and what leads back down cancels.

    Half types are widened first, so that they do not show it.
    """
    if case_dtype.itemsize < 4:
        return lgamma(x)
    from_above = gammaln(x + 2) - np.log(np.abs(x * (x + 1)))
    return np.where(np.abs(x) < 4, from_above, np.where(x == -np.inf, np.inf, gammaln(x)))


def lgamma_grad(dout: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray] | None:
    """Far below 0 the step of a numeric gradient is a whole number, which hides the poles that it spans."""
    is_pole = (x <= 0) & (x == np.floor(x))
    if not ((x < -(2**15)) & ~is_pole).any():
        return None
    return {"x": np.ma.masked_array(dout * digamma(x), is_pole)}
