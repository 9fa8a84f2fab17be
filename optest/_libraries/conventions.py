"""What a plain formula cannot say: that some of its NaNs and infinities come only of how it is written."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optest._base.operands import AnyOf
from optest._libraries.trees import leaves, mapped, with_leaves

_STAND_INS = (-1e4, 0.25, 1e4)  # For a NaN. Past most clamps, and inside most domains.


def with_conventions(function: Callable[[Any], Any], arguments: Any) -> Any:
    """The function's answer, left open where sound kernels differ.

    A NaN is due only where the result depends on an input that is NaN. One that the formula makes itself, as
    of 0/0 or 0·NaN, is not. Beside an infinite input, NaN may stand for an infinite result.
    """
    if all(np.isfinite(one).all() for one in _floats(arguments)):
        return mapped(_open_where_nan, function(arguments))
    given = mapped(lambda one: one.copy() if _is_floating(one) else one, arguments)  # It may work in place.
    returned = function(arguments)
    if not any(np.isnan(one).any() for one in _floats(given)):
        return mapped(_beside_infinity, returned)
    others = []
    for number in _STAND_INS:
        try:
            others.append(leaves(function(_without_nan(given, number))))
        except Exception:  # That number is outside its domain.
            continue
    answers = leaves(returned)
    if len(others) < 2 or any(list(map(np.shape, one)) != list(map(np.shape, answers)) for one in others):
        return returned
    return with_leaves(returned, map(_beside_nan, answers, zip(*others, strict=True)))


def _is_floating(value: Any) -> bool:
    return type(value) in (np.ndarray, np.float64) and value.dtype == float


def _floats(tree: Any) -> list[np.ndarray]:
    return list(filter(_is_floating, leaves(tree)))


def _without_nan(arguments: Any, number: float) -> Any:
    return mapped(lambda one: np.where(np.isnan(one), number, one) if _is_floating(one) else one, arguments)


def _open(answer: np.ndarray, where: np.ndarray) -> Any:
    return np.ma.array(answer, mask=where) if where.any() else answer


def _open_where_nan(answer: Any) -> Any:
    return _open(answer, np.isnan(answer)) if _is_floating(answer) else answer


def _beside_infinity(answer: Any) -> Any:
    if not (_is_floating(answer) and np.isinf(answer).any()):
        return _open_where_nan(answer)
    return AnyOf(_open_where_nan(answer), np.where(np.isinf(answer), np.nan, answer))


def _beside_nan(answer: Any, others: tuple[Any, ...]) -> Any:
    """`others` holds the answers with numbers in place of NaN."""
    if not isinstance(answer, np.ndarray | np.generic) or isinstance(answer, np.ma.MaskedArray):
        return answer
    is_unmoved = np.logical_and.reduce([other == others[0] for other in others])
    if not _is_floating(answer):  # No whole number is NaN.
        return _open(np.asarray(answer), ~is_unmoved)
    is_spared = np.isnan(answer) & is_unmoved
    answer = _open(answer, np.logical_and.reduce(np.isnan(others)))
    return AnyOf(answer, np.where(is_spared, others[0], answer)) if is_spared.any() else answer
