"""Whole numbers that are worked out in floating point, such as a quantiser's levels or an argmax."""

import numpy as np

from optest._oracle.budget import SAMPLE_STAGES
from optest._oracle.expected import Expected
from optest._oracle.spread import ResultSpread
from optest._spec.model import Spec
from optest._trace.arithmetic import Precision


def is_decided_in_floats(spec: Spec, name: str) -> bool:
    """Only an output's own accuracy says so, since the op's is about its floating outputs."""
    accuracy = spec.outputs[name].accuracy if name in spec.outputs else None
    return accuracy is not None and accuracy.exact is False


def within_rounding(
    tensor: Expected, got: np.ndarray, spread: ResultSpread, precision: Precision
) -> Expected:
    """The same, left open where a sound kernel's rounding can lead to what was got.

    A level must lie between those of the samples. An index, which is any wider integer, only has to vary.
    """
    low = high = tensor.values
    is_open = np.broadcast_to(tensor.is_open, tensor.shape)
    for index in range(SAMPLE_STAGES[-1]):
        if (is_open | (got == tensor.values)).all():
            break
        if (
            sample := spread.sample(tensor.label, index, precision)
        ) is not None and sample.shape == tensor.shape:
            low, high = np.minimum(low, sample), np.maximum(high, sample)
            is_open = is_open | (
                (low < high) & ((tensor.dtype.itemsize > 2) | ((low <= got) & (got <= high)))
            )
    mask = is_open & (got != tensor.values)
    return Expected(tensor.case, tensor.label, np.ma.array(tensor.values, mask=mask), tensor.dtype)
