"""Transforms as sums over roots of unity. No FFT is called, and a direct sum's rounding is within budget."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_POWER_OF_N = {"backward": 0, "ortho": 0.5, "forward": 1}  # By which the forward transform is divided.
_LONGEST_DIRECT = 300


def _roots(rows: int, columns: int, n: int, sign: int) -> np.ndarray:
    return np.exp(sign * 2j * np.pi * np.r_[:n] / n)[np.outer(np.r_[:rows], np.r_[:columns]) % n]


def _dft(x: np.ndarray, sign: int) -> np.ndarray:
    """Along the last axis. A long one is folded into a matrix, so that it needs no table of n² roots."""
    *lead, n = x.shape
    rows = max(factor for factor in range(1, math.isqrt(n) + 1) if n % factor == 0)
    if n <= _LONGEST_DIRECT or rows == 1:
        return (x.reshape(-1, n) @ _roots(n, n, n, sign)).reshape(x.shape)
    turned = _dft(x.reshape(*lead, rows, n // rows).mT, sign).mT * _roots(rows, n // rows, n, sign)
    return _dft(turned, sign).mT.reshape(x.shape)


def _padded(x: np.ndarray, before: int, after: int, mode: str = "constant") -> np.ndarray:
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(before, after)], mode)  # type: ignore[call-overload]


def _points(x: np.ndarray, n: int | None, axis: int) -> np.ndarray:
    """With n of them, on the last axis."""
    x = np.moveaxis(x, axis, -1)[..., :n]
    return x if n is None else _padded(x, 0, n - x.shape[-1])


def fft(x: np.ndarray, *, n: int | None, axis: int, norm: str) -> np.ndarray:
    x = _points(x, n, axis)
    return np.moveaxis(_dft(x, -1) / x.shape[-1] ** _POWER_OF_N[norm], -1, axis)


def ifft(x: np.ndarray, *, n: int | None, axis: int, norm: str) -> np.ndarray:
    x = _points(x, n, axis)
    return np.moveaxis(_dft(x, 1) / x.shape[-1] ** (1 - _POWER_OF_N[norm]), -1, axis)


def rfft(x: np.ndarray, *, n: int | None, axis: int, norm: str) -> np.ndarray:
    whole = fft(x, n=n, axis=axis, norm=norm)
    return whole.take(np.r_[: whole.shape[axis] // 2 + 1], axis)


def irfft(x: np.ndarray, *, n: int | None, axis: int, norm: str) -> np.ndarray:
    n = 2 * (x.shape[axis] - 1) if n is None else n
    half = _points(x, n // 2 + 1, axis)
    is_own_mirror = 2 * np.r_[: n // 2 + 1] % n == 0
    waves = ifft(np.where(is_own_mirror, half, 2 * half), n=n, axis=-1, norm=norm)
    return np.moveaxis(waves.real, -1, axis)


def stft(
    x: np.ndarray,
    window: np.ndarray | None,
    *,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool,
) -> np.ndarray:
    window = np.ones(win_length or n_fft) if window is None else window
    spare = n_fft - len(window)
    x = _padded(x, n_fft // 2, n_fft // 2, pad_mode) if center else x
    frames = sliding_window_view(x, n_fft, -1)[..., :: hop_length or n_fft // 4, :]
    frames = frames * _padded(window, spare // 2, spare - spare // 2)
    return (rfft if onesided else fft)(frames, n=None, axis=-1, norm="ortho" if normalized else "backward").mT
