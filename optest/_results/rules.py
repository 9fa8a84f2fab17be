"""Learning which properties a failure needs, from the cases that passed and failed.

A set of results is an integer with a bit for each.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from optest._base.dtypes import NARROW_FLOATS
from optest._base.result import Result

ORDINARY = ("normal", "contiguous", "random")
_MOST_CONDITIONS, _MOST_CANDIDATES = 3, 24
# What the generator chose reads better than what follows from it.
_COSTS = {"case_name": 1.5, "elements": 1.2, "rank": 1.1, "lead": 1.05}
_SUBJECTS = {
    "case_name": "the case",
    "values": "the data",
    "indices": "the index data",
    "dtype": "the dtype",
    "values.in": "the input with NaN or infinity",
}
_FAMILIES = {
    "dtype": {"the dtype is a half type": set(NARROW_FLOATS)},
    "values": {
        "the data holds NaN": {"nan_first", "nan_middle", "nan_last", "nonfinite"},
        "the data holds infinity": {"pos_inf", "neg_inf_row", "neg_inf_block", "nonfinite"},
    },
}

Members = dict[Any, int]  # The results that have each value of one property.


class Condition(NamedTuple):
    words: str
    members: int
    cost: float
    is_far_fetched: bool = False  # It often fits by chance, so it must leave few passes.


def meeting(rule: Iterable[Condition], members: int) -> int:
    for condition in rule:
        members &= condition.members
    return members


class Evidence:
    def __init__(self, results: Sequence[Result]) -> None:
        self.columns: dict[str, Members] = defaultdict(lambda: defaultdict(int))
        for position, result in enumerate(results):
            for key, value in (("dtype", result.dtype), *result.properties.items()):
                self.columns[key][value] |= 1 << position
        self.passing = sum(1 << bit for bit, result in enumerate(results) if result.status == "pass")
        self.failing = (1 << len(results)) - 1 - self.passing

    def rule(self, failing: int, may_split: bool) -> list[Condition]:
        """What all of `failing` meet, unless that lets many passes in and some have a clean rule."""
        whole = self._necessary(failing)
        if not may_split or self._passes(whole) <= failing.bit_count():
            return whole

        def failures(rule: Iterable[Condition]) -> int:
            return meeting(rule, failing).bit_count()

        starts = sorted(
            self._conditions(failing),
            key=lambda c: -(failures([c]) ** 2) / (failures([c]) + self._passes([c]) + 1),
        )
        parts = [self._necessary(failing & start.members) for start in starts[:8] if failures([start])]
        clean = [rule for rule in parts if 3 * self._passes(rule) <= failures(rule)]
        best = max(clean, key=lambda rule: failures(rule) - 3 * self._passes(rule) - len(rule), default=whole)
        # A rule with a condition for every failure or two is a coincidence.
        return best if failures(best) >= max(3 * len(best), failing.bit_count() / 8) else whole

    def _passes(self, rule: Iterable[Condition]) -> int:
        return meeting(rule, self.passing).bit_count()

    def _necessary(self, failing: int) -> list[Condition]:
        """Of the conditions that every failure meets, the few that best shut out the passes."""
        count, shared = failing.bit_count(), {}
        for condition in sorted(self._conditions(failing), key=lambda condition: -condition.cost):
            if condition.members & failing == failing and self.passing & ~condition.members:
                shared[condition.members & self.passing] = condition
        candidates = sorted(shared.values(), key=lambda c: self._passes([c]) * c.cost)[:_MOST_CANDIDATES]

        def awkwardness(rule: Sequence[Condition]) -> float:
            # A condition must pay for itself by shutting out about a fifth of the cases that are left.
            return math.log(count + self._passes(rule)) + 0.2 * sum(condition.cost for condition in rule)

        def is_credible(rule: Sequence[Condition]) -> bool:
            return 3 * self._passes(rule) <= count or not any(condition.is_far_fetched for condition in rule)

        rules = (rule for size in range(_MOST_CONDITIONS + 1) for rule in combinations(candidates, size))
        best = min(filter(is_credible, rules), key=awkwardness)
        # Where most cases fail, one condition that all the passes break is still worth saying.
        decisive = [condition for condition in candidates if not self._passes([condition])]
        return list(best) or sorted(decisive, key=lambda condition: condition.cost)[:1]

    def _conditions(self, failing: int) -> Iterator[Condition]:
        for key, column in self.columns.items():
            seen = [value for value, members in column.items() if members & failing]
            is_extent = all(type(value) is int for value in column) and (len(column) > 6 or max(column) > 16)
            yield from (_thresholds if is_extent else _categories)(key, column, seen, _COSTS.get(key, 1.0))


def _categories(key: str, column: Members, seen: list[Any], cost: float) -> Iterator[Condition]:
    for value in seen:
        yield Condition(_equals(key, value), column[value], cost + _commonness([value]))
    for value in column.keys() - seen if len(column) > 2 else ():
        is_natural = value in (*ORDINARY, "absent", None) or not isinstance(value, str)
        others = _union(column, column.keys() - {value})
        yield Condition(_equals(key, value, negated=True), others, cost + (0.05 if is_natural else 1))
    for words, family in _FAMILIES.get(key, {}).items():
        yield Condition(words, _union(column, family), cost + 0.01)
    if 1 < len(seen) <= 5 and len(seen) < len(column) - 1:
        *names, last = sorted(map(str, seen))
        words = _equals(key, f"{', '.join(names)} or {last}")
        yield Condition(words, _union(column, seen), cost + 0.15 * len(seen) + _commonness(seen))


def _commonness(values: list[Any]) -> float:
    """Long cases mostly hold same-sign data, so that it often comes along without being needed."""
    return 1.5 if any(value in (*ORDINARY, "same_sign") for value in values) else 0


def _thresholds(key: str, column: Members, seen: list[int], cost: float) -> Iterator[Condition]:
    values = sorted(column)
    for value in seen:
        yield Condition(f"{key} = {value}", column[value], cost + (1 if value > 1 else -0.01))
        if below := [other for other in values if other < value]:
            # Kernels switch at powers of two, so name the one just under the shortest failure.
            power = 1 << max(value - 1, 1).bit_length() - 1
            bound = power if below[-1] <= power < value else below[-1]
            yield Condition(f"{key} > {bound}", _union(column, values[len(below) :]), cost)
        if above := [other for other in values if other > value]:
            yield Condition(f"{key} < {above[0]}", _union(column, values[: -len(above)]), cost + 1)
    for width in (2, 4, 8, 16, 32, 64, 128, 256):
        ragged = [value for value in values if value % width]
        yield Condition(f"{key} is no multiple of {width}", _union(column, ragged), cost + 0.1, True)


def _equals(key: str, value: Any, negated: bool = False) -> str:
    subject = _SUBJECTS.get(key, key.removesuffix(".layout"))
    if not negated:
        return f"{subject} is {value}"
    return f"{subject} is given" if value == "absent" else f"{subject} is not {value}"


def _union(column: Members, values: Iterable[Any]) -> int:
    return sum(column.get(value, 0) for value in values)
