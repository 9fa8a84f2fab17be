import numpy as np

_NUMPY_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def reshape(x: np.ndarray, *, shape: tuple[int, ...]) -> np.ndarray:
    return x.reshape(shape)


def transpose(x: np.ndarray, *, perm: tuple[int, ...]) -> np.ndarray:
    return x.transpose(perm)


def broadcast_to(x: np.ndarray, *, shape: tuple[int, ...]) -> np.ndarray:
    return np.broadcast_to(x, shape)


def flip(x: np.ndarray, *, axis: int | tuple[int, ...]) -> np.ndarray:
    return np.flip(x, axis)


def slice_along(x: np.ndarray, *, axis: int, start: int, stop: int, step: int) -> np.ndarray:
    return x.swapaxes(0, axis)[start:stop:step].swapaxes(0, axis)


def pad(x: np.ndarray, *, widths: tuple[int, ...], mode: str, value: float) -> np.ndarray:
    pairs = np.reshape(widths, (-1, 2))
    if mode == "constant":
        return np.pad(x, pairs, constant_values=value)
    return np.pad(x, pairs, _NUMPY_MODES[mode])  # type: ignore[call-overload]


def tril(x: np.ndarray, *, diagonal: int) -> np.ndarray:
    return np.tril(x, diagonal)


def triu(x: np.ndarray, *, diagonal: int) -> np.ndarray:
    return np.triu(x, diagonal)


def concat(xs: list[np.ndarray], *, axis: int) -> np.ndarray:
    return np.concatenate(xs, axis)


def split(x: np.ndarray, *, sections: tuple[int, ...], axis: int) -> list[np.ndarray]:
    return np.split(x, np.cumsum(sections)[:-1], axis)
