"""The points of the page's plot of error against size."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from optest._base.result import FAULTS, Result, Status

Point = tuple[int, float | None]  # A size, and the share of budget used where that is a number.

_MOST_AXES, _MOST_POINTS = 3, 60


def points_by_axis(
    results: Sequence[Result], suspects: Iterable[str]
) -> dict[str, dict[Status, list[Point]]]:
    """Against the sizes that causes speak of, and then against the number of elements."""
    checked = [result for result in results if result.was_checked or result.status in FAULTS]
    axes = [name for name in dict.fromkeys([*suspects, "elements"]) if _is_a_size(name, checked)]
    return {name: _points(checked, name) for name in axes[:_MOST_AXES]}


def rounded(share: float | None) -> float | None:
    return float(f"{share:.3g}") if share is not None and math.isfinite(share) else None


def _is_a_size(name: str, results: Sequence[Result]) -> bool:
    values = {result.properties[name] for result in results if name in result.properties}
    return len(values) > 1 and all(type(value) is int and value >= 0 for value in values)


def _points(results: Sequence[Result], axis: str) -> dict[Status, list[Point]]:
    """The worst case of each status and size."""
    worst: dict[Status, dict[int, float]] = defaultdict(dict)
    for result in results:
        if isinstance(size := result.properties.get(axis), int):
            unmeasured = 0 if result.status == "pass" else math.inf
            share = unmeasured if result.budget_used is None else result.budget_used
            worst[result.status][size] = max(share, worst[result.status].get(size, 0))
    return {status: [(size, rounded(own[size])) for size in _thinned(own)] for status, own in worst.items()}


def _thinned(shares: dict[int, float]) -> list[int]:
    """The worst of each few neighbours. The ends stay, since a threshold lies at one."""
    sizes = sorted(shares)
    step = math.ceil(len(sizes) / _MOST_POINTS)
    peaks = (max(sizes[start : start + step], key=shares.__getitem__) for start in range(0, len(sizes), step))
    return sorted({sizes[0], *peaks, sizes[-1]})
