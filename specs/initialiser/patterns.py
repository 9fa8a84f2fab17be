"""Initialisers with one right answer."""

import numpy as np


def constant_(x: np.ndarray, *, val: float) -> None:
    x[...] = val


def ones_(x: np.ndarray) -> None:
    x[...] = 1


def zeros_(x: np.ndarray) -> None:
    x[...] = 0


def eye_(x: np.ndarray) -> None:
    x[...] = np.eye(*x.shape)


def dirac_(x: np.ndarray, *, groups: int) -> None:
    x[...] = 0
    if x.size:
        centre = tuple(extent // 2 for extent in x.shape[2:])
        x[:, :, *centre] = np.tile(np.eye(len(x) // groups, x.shape[1]), (groups, 1))
