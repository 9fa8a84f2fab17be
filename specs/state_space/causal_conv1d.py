from typing import Any

import numpy as np
from numpy.random import Generator

from optest import AnyOf
from optest.specs.activation.activation import silu

_FITS_FLOAT16 = 2.0**15


def causal_conv1d(
    x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None, *, activation: str | None
) -> np.ndarray | AnyOf:
    length, width = x.shape[2], weight.shape[1]
    padded = np.pad(x, [(0, 0), (0, 0), (width - 1, 0)])
    windows = np.stack([padded[..., tap : tap + length] for tap in range(width)], -1)
    out = (windows * weight[:, None]).sum(-1) + (0 if bias is None else bias[:, None])
    return silu(out) if activation else out


def sums_in_range(
    rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any], case_dtype: np.dtype
) -> dict[str, Any]:
    """A kernel may store the sum before it applies silu, so in float16 weight shrinks until that fits."""
    x, weight = np.nan_to_num(inputs["x"], posinf=0, neginf=0), inputs["weight"]
    excess = np.abs(x).max(initial=0) * np.abs(weight).sum(1).max(initial=0) / _FITS_FLOAT16
    if attrs["activation"] and case_dtype == np.float16 and excess > 1:
        return {"weight": weight / 2 ** np.ceil(np.log2(excess))}
    return {}
