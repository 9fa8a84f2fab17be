import ml_dtypes
import numpy as np

import optest
from optest import AnyOf
from optest.specs.softmax import softmax


def top_p_filter(logits: np.ndarray, *, p: float) -> AnyOf:
    """One right answer, and what else each element may be. `is_a_nucleus` settles which it is."""
    order = np.argsort(-logits, 1)
    totals = np.take_along_axis(softmax.shares(logits, 1), order, 1).cumsum(1)
    is_kept = np.argsort(order, 1) <= (totals < p).sum(1, keepdims=True)
    is_open = np.broadcast_to(~np.isfinite(softmax.peak(logits, 1)), logits.shape)
    return AnyOf(np.ma.array(np.where(is_kept, logits, -np.inf), mask=is_open), logits, -np.inf)


def is_a_nucleus(out: np.ndarray, logits: np.ndarray, *, p: float, case_dtype: np.dtype) -> None:
    rows = np.isfinite(logits.max(1, initial=-np.inf))
    logits, is_kept = logits[rows], out[rows] > -np.inf
    assert is_kept.any(1).all(), "a row keeps no token"
    is_ahead = _ahead_of_the_last(logits, is_kept, case_dtype)
    chances = softmax.shares(logits, 1)
    # Each is held against 1, since kernels may add up the tail and compare it with 1 - p.
    mass_short_of_p = np.maximum(p - np.where(is_kept, chances, 0).sum(1), 0)
    mass_past_p_before_the_last_token = np.maximum(np.where(is_ahead, chances, 0).sum(1) - p, 0)
    optest.close(1 + mass_short_of_p, 1.0)
    optest.close(1 + mass_past_p_before_the_last_token, 1.0)
    assert is_kept[is_ahead].all(), "a token is dropped although a less likely one is kept"


def _ahead_of_the_last(logits: np.ndarray, is_kept: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The tokens that are more likely than the least of those kept, even to a kernel that rounds them."""
    info, logs = ml_dtypes.finfo(dtype), softmax.log_shares(logits, 1)
    last = np.where(is_kept, logs, 0).min(1, keepdims=True, initial=0)
    # Two steps of the probability and of its logarithm, and what underflows.
    underflow = max(2 * float(info.smallest_subnormal), float(np.finfo(np.float32).smallest_normal))
    return (logs - last > 2 * float(info.eps) * (1 - last)) & (np.exp(logs) - np.exp(last) > underflow)
