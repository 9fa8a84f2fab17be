"""One radix-2 loop in complex128. Any other length is a convolution of such a one, by Bluestein's method."""

from functools import lru_cache

import numpy as np

from optest.backends._array_kernels.spectral import Framing
from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import dense, folded

kernels = Family()


@compiled
def _butterflies(rows: Array, roots: Array) -> None:
    """The transform of each row, in place. `roots` holds the first half of those of unity."""
    n = rows.shape[1]
    for row in rows:
        mirror = 0
        for i in range(1, n):  # Into bit-reversed order.
            bit = n >> 1
            while mirror & bit:
                mirror, bit = mirror ^ bit, bit >> 1
            mirror |= bit
            if i < mirror:
                row[i], row[mirror] = row[mirror], row[i]
        half = 1
        while half < n:
            stride = n // (2 * half)
            for start in range(0, n, 2 * half):
                for k in range(half):
                    even, odd = row[start + k], row[start + half + k] * roots[k * stride]
                    row[start + k], row[start + half + k] = even + odd, even - odd
            half *= 2


@lru_cache(16)
def _roots(n: int) -> Array:
    return np.exp(-2j * np.pi * np.arange(n // 2) / n)


@lru_cache(16)
def _chirp(n: int) -> tuple[Array, Array]:
    """exp(-πi·k²/n), and the spectrum of its conjugate, wrapped around a length with room for both sides."""
    k, length = np.arange(n), 1 << (2 * n - 2).bit_length()
    chirp = np.exp(-1j * np.pi * ((k * k + n) % (2 * n) - n) / n)
    wrapped = np.zeros(length, np.complex128)
    wrapped[k] = wrapped[-k] = chirp.conj()
    return chirp, _dft(wrapped, length) / length


def _resized(x: Array, n: int, dtype: type | np.dtype) -> Array:
    out = np.zeros((*x.shape[:-1], n), dtype)
    out[..., : x.shape[-1]] = x[..., :n]
    return out


def _dft(x: Array, n: int, is_inverse: bool = False) -> Array:
    """Of n points along the last axis, with no factor."""
    if is_inverse:
        return _dft(x.conj(), n).conj()
    points = _resized(x, n, np.complex128)
    if n & (n - 1):
        chirp, spectrum = _chirp(n)
        return _dft(_dft(points * chirp, spectrum.size) * spectrum, spectrum.size, True)[..., :n] * chirp
    _butterflies(folded(points, -1), _roots(n))
    return points


def _stored(rows: Array, length: int, axis: int, dtype: np.dtype) -> Array:
    """Back on its axis, with this length."""
    return np.moveaxis(_resized(rows if dtype.kind == "c" else rows.real, length, dtype), -1, axis)


def _complex_like(x: Array) -> np.dtype:
    return x.dtype if is_complex(x) else np.result_type(x, np.complex64)


@kernels.op("fft")
def fft(x: Array, *, n: int, axis: int, scale: float) -> Array:
    return _stored(scale * _dft(np.moveaxis(x, axis, -1), n), n, axis, _complex_like(x))


@kernels.grad("fft", "rfft")
def fft_grad(dout: Array, x: Array, *, n: int, axis: int, scale: float) -> Gradients:
    return {"x": _stored(scale * _dft(np.moveaxis(dout, axis, -1), n), x.shape[axis], axis, x.dtype)}


@kernels.op("ifft")
def ifft(x: Array, *, n: int, axis: int, inverse_scale: float) -> Array:
    return _stored(inverse_scale * _dft(np.moveaxis(x, axis, -1), n, True), n, axis, _complex_like(x))


@kernels.grad("ifft")
def ifft_grad(dout: Array, x: Array, *, n: int, axis: int, inverse_scale: float) -> Gradients:
    rows = inverse_scale * _dft(np.moveaxis(dout, axis, -1), n, True)
    return {"x": _stored(rows, x.shape[axis], axis, x.dtype)}


@kernels.op("rfft")
def rfft(x: Array, *, n: int, axis: int, scale: float) -> Array:
    return _stored(scale * _dft(np.moveaxis(x, axis, -1), n), n // 2 + 1, axis, _complex_like(x))


@kernels.op("irfft")
def irfft(x: Array, *, n: int, axis: int, inverse_scale: float) -> Array:
    half = _resized(np.moveaxis(x, axis, -1), n // 2 + 1, np.complex128)
    whole = np.concatenate([half, half[..., (n - 1) // 2 : 0 : -1].conj()], -1)
    whole.imag[..., 2 * np.arange(n) % n == 0] = 0
    return _stored(inverse_scale * _dft(whole, n, True), n, axis, x.real.dtype)


@kernels.grad("irfft")
def irfft_grad(dout: Array, x: Array, *, n: int, axis: int, inverse_scale: float) -> Gradients:
    whole, k = inverse_scale * _dft(np.moveaxis(dout, axis, -1), n, True), np.arange(n // 2 + 1)
    half = np.where(2 * k % n == 0, whole[..., k].real, whole[..., k] + whole[..., -k].conj())
    return {"x": _stored(half, x.shape[axis], axis, x.dtype)}


@compiled
def _frames(x: Array, window: Array, framing: Framing, frames: Array, dx: Array, dwindow: Array) -> None:
    """Fill the frames. Or, if there is a dx, take them for cotangents and add up the gradients."""
    last = x.shape[1] - 1
    for signal in range(x.shape[0]):
        for frame in range(framing.frames):
            for i in range(window.size):
                point = framing.window_start + i
                time = frame * framing.hop + point - framing.margin
                if framing.reflects:
                    time = -time if time < 0 else 2 * last - time if time > last else time
                is_inside = 0 <= time <= last
                if not dx.size:
                    frames[signal, frame, point] = (x[signal, time] if is_inside else 0.0) * window[i]
                elif is_inside:
                    dx[signal, time] += frames[signal, frame, point] * window[i]
                    dwindow[i] += frames[signal, frame, point] * x[signal, time]


def _operands(x: Array, window: Array, framing: Framing) -> tuple[Array, Array]:
    window = np.ones(framing.window_size) if window is None else window
    return folded(dense(x, np.float64), -1), dense(window, np.float64)


@kernels.op("stft")
def stft(x: Array, window: Array, *, framing: Framing) -> Array:
    signals, weights = _operands(x, window, framing)
    frames = np.zeros((len(signals), framing.frames, framing.size))
    _frames(signals, weights, framing, frames, np.empty((0, 0)), np.empty(0))
    spectra = framing.scale * _dft(frames.reshape(*x.shape[:-1], *frames.shape[1:]), framing.size)
    return _stored(spectra, framing.frequencies, -2, _complex_like(x))


@kernels.grad("stft")
def stft_grad(dout: Array, x: Array, window: Array, *, framing: Framing) -> Gradients:
    signals, weights = _operands(x, window, framing)
    frames = folded(dense(framing.scale * _dft(dout.mT, framing.size).real), -2, -1)
    dx, dwindow = np.zeros_like(signals), np.zeros_like(weights)
    _frames(signals, weights, framing, frames, dx, dwindow)
    return {"x": dx.reshape(x.shape).astype(x.dtype), "window": dwindow.astype(x.dtype)}
