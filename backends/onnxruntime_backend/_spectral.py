"""The transforms of real signals, since ONNX Runtime takes no complex tensor."""

from typing import Any

import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._backend import ComplexPairs
from optest.backends.onnxruntime_backend._graph import full, ints, node
from optest.backends.onnxruntime_backend._support import reshaped


def _dft(x: Array, n: int | None, axis: int, **attrs: int) -> ComplexPairs:
    """A signal has a batch axis in front, and its one part on a last axis."""
    unsupported_if(not -x.ndim <= axis < x.ndim, "the added axes would hide a bad axis")
    signal, length = reshaped(x, (1, *x.shape, 1)), None if n is None else ints(n)
    spectrum = node("DFT", signal, length, ints(axis % x.ndim + 1), **attrs)
    return ComplexPairs([node("Squeeze", spectrum, ints([0]))])


def _stft(
    x: Array, window: Any, *, n_fft: int, hop_length: int | None, center: bool, pad_mode: str, onesided: bool
) -> ComplexPairs:
    unsupported_if(x.ndim != 2, "a signal needs a batch axis")
    margin, hop = n_fft // 2 * center, n_fft // 4 if hop_length is None else hop_length
    unsupported_if(hop < 1, "ONNX does not say what a step of 0 does")
    padded = node("Pad", x, ints([0, margin, 0, margin]), mode=pad_mode)
    window = full([n_fft], 1, np.dtype(x.dtype)) if window is None else window
    frames = node(
        "STFT", node("Unsqueeze", padded, ints([2])), ints(hop), window, ints(n_fft), onesided=onesided
    )
    return ComplexPairs([node("Transpose", frames, perm=[0, 2, 1, 3])])


KERNELS: Table = {
    "fft": lambda x, *, n, axis: _dft(x, n, axis),
    "ifft": lambda x, *, n, axis: _dft(x, n, axis, inverse=1),
    "rfft": lambda x, *, n, axis: _dft(x, n, axis, onesided=1),
    "stft": _stft,
}
