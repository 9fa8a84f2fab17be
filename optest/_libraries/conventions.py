"""What a plain formula cannot say: that some of its NaNs and infinities come only of how it is written."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optest._base.operands import AnyOf
from optest._libraries.trees import by_path, leaves, mapped, with_leaves, with_whole_leaves
from optest._trace.array import WIDE, Trace, Traced, bare

_STAND_INS = (-1e4, 0.25, 1e4)  # For a NaN. Past most clamps, and inside most domains.


def with_conventions(function: Callable[[Any], Any], arguments: Any) -> Any:
    """The function's answer, left open where sound kernels differ.

    A NaN is due only where the result depends on an input that is NaN. One that the formula makes itself, as
    of 0/0 or 0·NaN, is not. Beside an infinite input, NaN may stand for an infinite result. A mask on
    scores may be added or may select.
    """
    if any(isinstance(one, Traced) for one in leaves(arguments)):
        return function(arguments)
    if all(np.isfinite(one).all() for one in _floats(arguments)):
        return mapped(_open_where_nan, function(arguments))
    given = mapped(lambda one: one.copy() if _is_floating(one) else one, arguments)  # It may work in place.
    returned = function(arguments)
    has_nan = any(np.isnan(one).any() for one in _floats(given))
    returned = _for_nan(function, given, returned) if has_nan else mapped(_beside_infinity, returned)
    return _or_with_added_masks(function, given, returned)


def _or_with_added_masks(function: Callable[[Any], Any], given: Any, returned: Any) -> Any:
    trace, answers = Trace(), [answer for _, answer in by_path(returned)]
    trace.adds_masks = True
    try:
        traced = mapped(lambda one: trace.input(one, one.dtype, False) if _is_floating(one) else one, given)
        others = [np.asarray(bare(other)) for _, other in by_path(function(traced))]
    except Exception:  # It cannot be followed.
        return returned

    def either(answer: Any, other: np.ndarray) -> Any:
        own = answer.answers if isinstance(answer, AnyOf) else (answer,)
        is_alike = _is_floating(other) and np.shape(own[0]) == other.shape
        if not (is_alike and (np.isnan(other) & ~np.isnan(np.asarray(own[0]))).any()):
            return answer
        return AnyOf(*own, np.where(np.isnan(other), np.nan, np.asarray(own[0])))

    return (
        with_whole_leaves(returned, map(either, answers, others)) if len(answers) == len(others) else returned
    )


def _for_nan(function: Callable[[Any], Any], given: Any, returned: Any) -> Any:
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
    return type(value) in (np.ndarray, np.float64, np.complex128) and value.dtype in WIDE


def _floats(tree: Any) -> list[np.ndarray]:
    return list(filter(_is_floating, leaves(tree)))


def _without_nan(arguments: Any, number: float) -> Any:
    return mapped(lambda one: np.where(np.isnan(one), number, one) if _is_floating(one) else one, arguments)


def _open(answer: Any, where: np.ndarray) -> Any:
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
    return _open(answer, np.isnan(answer) & (is_unmoved | np.logical_and.reduce(np.isnan(others))))
