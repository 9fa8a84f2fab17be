"""Complex arrays by their two parts. Arithmetic on them whole mixes up signed zeros, NaN and infinity."""

from collections.abc import Callable
from typing import Any

import numpy as np


def joined(real: Any, imaginary: Any) -> np.ndarray:
    whole = np.empty(np.broadcast_shapes(np.shape(real), np.shape(imaginary)), complex)
    whole.real, whole.imag = real, imaginary
    return whole


def parts_of(array: Any) -> list[Any]:
    """A real array is its one part."""
    return [array.real, array.imag] if np.iscomplexobj(array) else [array]


def by_part(function: Callable[[Any], Any], array: Any) -> Any:
    return joined(function(array.real), function(array.imag)) if np.iscomplexobj(array) else function(array)


def stepped(array: Any, step: Any) -> Any:
    """Their sum, in which a zero that does not move keeps its sign, and so its side of a branch cut."""
    if not np.iscomplexobj(array):
        return array + step
    pairs = (array.real, np.real(step)), (array.imag, np.imag(step))
    return joined(*(np.where(move == 0, part, part + move) for part, move in pairs))


def squared(array: Any) -> Any:
    """The modulus of each element."""
    return array.real**2 + array.imag**2 if np.iscomplexobj(array) else array * array


def sums_by_place(places: np.ndarray, terms: np.ndarray, least: int = 0) -> np.ndarray:
    return by_part(lambda part: np.bincount(places, part, least).astype(float, copy=False), terms)
