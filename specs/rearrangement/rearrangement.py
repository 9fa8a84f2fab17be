import numpy as np

Ints = int | tuple[int, ...]


def stack(xs: list[np.ndarray], *, axis: int) -> np.ndarray:
    return np.stack(xs, axis)


def tile(x: np.ndarray, *, repetitions: tuple[int, ...]) -> np.ndarray:
    return np.tile(x, repetitions)


def repeat_interleave(x: np.ndarray, repeats: np.ndarray, *, axis: int | None) -> np.ndarray:
    return np.repeat(x, repeats, axis)


def longest_run(x: np.ndarray, repeats: np.ndarray) -> int:
    return repeats.max(initial=1)


def roll(x: np.ndarray, *, shift: Ints, axis: Ints | None) -> np.ndarray:
    return np.roll(x, shift, axis)


def pixel_shuffle(x: np.ndarray, *, upscale_factor: int) -> np.ndarray:
    (*lead, channels, height, width), r = x.shape, upscale_factor
    out = np.zeros_like(x, shape=(*lead, channels // r**2, height * r, width * r))
    for i, j in np.ndindex(r, r):
        out[..., i::r, j::r] = x[..., i * r + j :: r**2, :, :]
    return out


def pixel_unshuffle(x: np.ndarray, *, downscale_factor: int) -> np.ndarray:
    (*lead, channels, height, width), r = x.shape, downscale_factor
    out = np.zeros_like(x, shape=(*lead, channels * r**2, height // r, width // r))
    for i, j in np.ndindex(r, r):
        out[..., i * r + j :: r**2, :, :] = x[..., i::r, j::r]
    return out
