from typing import Any

import numpy as np
from numpy.random import Generator

from optest import Ragged


def grouped_matmul(x: Ragged, weight: np.ndarray) -> Ragged:
    out, start = np.zeros((len(x.data), weight.shape[2])), 0
    for group, length in enumerate(x.lengths):
        if length:
            out[start : start + length] = x.data[start : start + length] @ weight[group]
        start += length
    return Ragged(out, x.lengths)


def poison_in_empty_groups(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    is_empty = np.equal(inputs["x"].lengths, 0)
    return {"weight": np.where(is_empty[:, None, None], np.nan, inputs["weight"])}
