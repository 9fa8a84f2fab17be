"""Values sent to places in an array made flat. Several may go to one place."""

import numpy as np


def combined(combine: np.ufunc, start: np.ndarray, places: np.ndarray, src: np.ndarray) -> np.ndarray:
    out = start.flatten()
    combine.at(out, places, src.reshape(-1))
    return out.reshape(start.shape)


def counts(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.bincount(places, minlength=x.size).reshape(x.shape)


def overwritten(x: np.ndarray, places: np.ndarray, src: np.ndarray) -> np.ndarray:
    """Masked where several values arrive, which `assert_one_won` judges."""
    out = x.flatten()
    out[places] = src.reshape(-1)
    return np.ma.array(out.reshape(x.shape), mask=counts(x, places) > 1)


def assert_one_won(out: np.ndarray, places: np.ndarray, src: np.ndarray) -> None:
    got, sent = out.reshape(-1)[places], src.reshape(-1)
    has_won = (got == sent) | ((got != got) & (sent != sent))
    lost = places[np.bincount(places[has_won], minlength=out.size)[places] == 0]
    assert not lost.size, f"element {lost[0]} of the result, made flat, is none of the values sent to it"
