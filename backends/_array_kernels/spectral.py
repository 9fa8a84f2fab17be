"""The platform's FFT. Its matrix is symmetric, so a gradient is the same transform of the cotangent."""

from typing import NamedTuple

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._rules import (
    Plan,
    floating,
    has_shape,
    inexact,
    normal_axis,
    one_of,
    require,
    rule,
    with_extent,
)
from optest.backends._types import Array, Gradients

kernels = Family()


class Framing(NamedTuple):
    size: int  # Of a frame.
    hop: int
    frames: int
    margin: int  # Points added at each end of the signal.
    reflects: bool
    window_start: int  # Within a frame.
    window_size: int
    frequencies: int
    scale: float


def _transform_plan(x: Array, n: int | None, axis: int, norm: str, is_half: bool = False) -> Plan:
    """`scale` is the forward transform's factor, and `inverse_scale` the other's."""
    inexact(x=x)
    axis = normal_axis(axis, x.ndim)
    one_of("norm", norm, "backward", "ortho", "forward")
    if n is None:
        n = 2 * (x.shape[axis] - 1) if is_half else x.shape[axis]
    require(n > 0, f"a transform needs at least one point, not {n}")
    scale = {"backward": 1.0, "ortho": n**-0.5, "forward": 1 / n}[norm]
    return {"n": n, "axis": axis, "scale": scale, "inverse_scale": 1 / (n * scale)}


@rule("fft", "ifft")
def fft_rule(x: Array, *, n: int | None, axis: int, norm: str) -> Plan:
    return _transform_plan(x, n, axis, norm)


def _resized(xp: Namespace, x: Array, n: int, axis: int) -> Array:
    """A copy, cut or padded with zeros."""
    out = xp.zeros(with_extent(x.shape, axis, n), x.dtype)
    shared = (*[slice(None)] * axis, slice(min(n, x.shape[axis])))
    out[shared] = x[shared]
    return out


def _like(xp: Namespace, gradient: Array, x: Array, axis: int) -> Array:
    return _resized(xp, gradient if is_complex(x) else gradient.real, x.shape[axis], axis)


@kernels.op("fft")
def fft(xp: Namespace, x: Array, *, n: int, axis: int, norm: str) -> Array:
    return xp.fft.fft(x, n, axis, norm)


@kernels.grad("fft", "rfft")
def fft_grad(xp: Namespace, dout: Array, x: Array, *, n: int, axis: int, norm: str) -> Gradients:
    return {"x": _like(xp, xp.fft.fft(dout, n, axis, norm), x, axis)}


@kernels.op("ifft")
def ifft(xp: Namespace, x: Array, *, n: int, axis: int, norm: str) -> Array:
    return xp.fft.ifft(x, n, axis, norm)


@kernels.grad("ifft")
def ifft_grad(xp: Namespace, dout: Array, x: Array, *, n: int, axis: int, norm: str) -> Gradients:
    return {"x": _like(xp, xp.fft.ifft(dout, n, axis, norm), x, axis)}


@rule("rfft")
def rfft_rule(x: Array, *, n: int | None, axis: int, norm: str) -> Plan:
    floating(x=x)
    return _transform_plan(x, n, axis, norm)


@kernels.op("rfft")
def rfft(xp: Namespace, x: Array, *, n: int, axis: int, norm: str) -> Array:
    return xp.fft.rfft(x, n, axis, norm)


@rule("irfft")
def irfft_rule(x: Array, *, n: int | None, axis: int, norm: str) -> Plan:
    return _transform_plan(x, n, axis, norm, is_half=True)


@kernels.op("irfft")
def irfft(xp: Namespace, x: Array, *, n: int, axis: int, norm: str) -> Array:
    half = _resized(xp, x, n // 2 + 1, axis)
    for end in (0,) if n % 2 else (0, -1):  # cuFFT and hipFFT ask that these be real.
        place = (*[slice(None)] * axis, end)
        half[place] = half[place].real
    return xp.fft.irfft(half, n, axis, norm)


@kernels.grad("irfft")
def irfft_grad(xp: Namespace, dout: Array, x: Array, *, n: int, axis: int, inverse_scale: float) -> Gradients:
    half = xp.conjugate(xp.fft.rfft(dout, n, axis)) * inverse_scale
    half[(*[slice(None)] * axis, slice(1, (n + 1) // 2))] *= 2  # Each stands for its mirror image too.
    return {"x": _like(xp, half, x, axis)}


@rule("stft")
def stft_rule(
    x: Array,
    window: Array,
    *,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool,
) -> Plan:
    floating(x=x, window=window)
    require(x.ndim in (1, 2), f"x must be [time] or [batch, time], not {x.shape}")
    one_of("pad_mode", pad_mode, "reflect", "constant")
    hop = n_fft // 4 if hop_length is None else hop_length
    width = n_fft if win_length is None else win_length
    require(hop > 0, f"hop_length must be positive, not {hop}")
    require(0 < width <= n_fft, f"win_length must be from 1 to n_fft = {n_fft}, not {width}")
    has_shape((width,), window=window)
    length, margin, reflects = x.shape[-1], n_fft // 2 if center else 0, center and pad_mode == "reflect"
    require(not reflects or margin < length, f"{length} points are too few to reflect {margin}")
    require(n_fft <= length + 2 * margin, f"{length} points hold no frame of {n_fft}")
    count, frequencies = 1 + (length + 2 * margin - n_fft) // hop, n_fft // 2 + 1 if onesided else n_fft
    start, scale = (n_fft - width) // 2, n_fft**-0.5 if normalized else 1.0
    return {"framing": Framing(n_fft, hop, count, margin, reflects, start, width, frequencies, scale)}


def _windowed_points(xp: Namespace, x: Array, framing: Framing) -> tuple[Array, Array]:
    """[..., frame, point] under the window, and the place of each in x. One past its end is a zero."""
    length = x.shape[-1]
    starts = np.arange(framing.frames)[:, None] * framing.hop + framing.window_start - framing.margin
    places = starts + np.arange(framing.window_size)
    if framing.reflects:
        places = length - 1 - abs(length - 1 - abs(places))
    places = xp.asarray(np.where((places >= 0) & (places < length), places, length))
    return _resized(xp, x, length + 1, x.ndim - 1)[..., places], places


@kernels.op("stft")
def stft(xp: Namespace, x: Array, window: Array, *, framing: Framing, onesided: bool) -> Array:
    points, start = _windowed_points(xp, x, framing)[0], framing.window_start
    frames = xp.zeros((*points.shape[:-1], framing.size), x.dtype)
    frames[..., start : start + framing.window_size] = points if window is None else points * window
    return (xp.fft.rfft if onesided else xp.fft.fft)(frames * framing.scale).mT


@kernels.grad("stft", unordered=True)
def stft_grad(xp: Namespace, dout: Array, x: Array, window: Array, *, framing: Framing) -> Gradients:
    (points, places), start = _windowed_points(xp, x, framing), framing.window_start
    g = xp.fft.fft(dout.mT, framing.size).real[..., start : start + framing.window_size] * framing.scale
    dx = xp.zeros((*x.shape[:-1], x.shape[-1] + 1), x.dtype)
    xp.add.at(dx, (Ellipsis, places), g if window is None else g * window)
    return {"x": dx[..., :-1], "window": (g * points).sum(tuple(range(x.ndim)))}
