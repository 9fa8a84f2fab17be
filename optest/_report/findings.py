"""Failures grouped by cause, each with the properties that it needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from optest._result import FAILURES, Result

_MOST_CAUSES = 4  # For one symptom of one op. Whatever is left makes one more finding.
_MOST_CONDITIONS = 4
_ORDINARY = ("normal", "contiguous", "random")
_FAMILIES = {
    "dtype": {"the dtype is a half type": {"float16", "bfloat16"}},
    "values": {
        "the data holds NaN": {"nan_first", "nan_middle", "nan_last", "nonfinite"},
        "the data holds infinity": {"pos_inf", "neg_inf_row", "neg_inf_block", "nonfinite"},
    },
}


class Condition(NamedTuple):
    words: str
    members: int  # A bit for each result that meets it.
    cost: float  # Among conditions that explain equally well, the cheapest reads best.


@dataclass
class Finding:
    results: list[Result]
    conditions: list[str]  # Every one of `results` meets them all.
    passes: int  # How many passing cases meet them too.
    others: int  # How many cases of the same check passed in all.
    is_only_cause: bool = True

    @property
    def example(self) -> Result:
        """The simplest of the failures."""
        return min(self.results, key=_complexity)

    @property
    def needs(self) -> str:
        if not self.others:
            return "fails in every case that ran" if self.is_only_cause else "fails in other cases too"
        count = len(self.results)
        if not self.conditions:
            return f"fails in {count:,} of {count + self.passes:,} cases, which no property sets apart"
        share = f" ({count:,} of {count + self.passes:,} such cases)" if self.passes else ""
        return f"fails {'only ' * self.is_only_cause}when {' and '.join(self.conditions)}{share}"


def find(results: Iterable[Result], statuses: Iterable[str] = (*FAILURES, "error")) -> list[Finding]:
    """One finding for each cause among the results with these statuses."""
    passes: dict[tuple[str, ...], list[Result]] = defaultdict(list)
    failures: dict[tuple[Any, ...], list[Result]] = defaultdict(list)
    wanted = set(statuses)
    for result in results:
        if result.status == "pass":
            passes[result.backend, result.op, result.check].append(result)
        elif result.status in wanted:
            failures[result.backend, result.op, result.check, result.status, result.symptom].append(result)
    return [finding for key, failed in failures.items() for finding in explain(failed, passes[key[:3]])]


def explain(failed: list[Result], passed: list[Result]) -> list[Finding]:
    """Learn a rule for as many failures as one can tell from the passes, then a rule for the rest."""
    cases = failed + passed
    passing = ((1 << len(passed)) - 1) << len(failed)
    remaining, findings = (1 << len(failed)) - 1, []
    columns = _columns(cases)
    while remaining:
        conditions = list(_conditions(columns, remaining))
        rule = _rule(conditions, remaining, passing, may_split=len(findings) < _MOST_CAUSES)
        members = _meeting(rule, remaining | passing)
        own = [result for position, result in enumerate(failed) if members >> position & 1]
        findings.append(
            Finding(
                own, [condition.words for condition in rule], (members & passing).bit_count(), len(passed)
            )
        )
        remaining &= ~members
    for finding in findings:
        finding.is_only_cause = len(findings) == 1
    return findings


def _rule(conditions: list[Condition], failing: int, passing: int, may_split: bool) -> list[Condition]:
    """Conditions that all the failures meet, unless that leaves many passes in and a part of them has a clean rule."""
    whole = _necessary(conditions, failing, passing)
    if not may_split or _meeting(whole, passing).bit_count() <= failing.bit_count():
        return whole
    starts = sorted(conditions, key=lambda condition: -_score([condition], failing, passing))[:12]
    parts = [
        _necessary(conditions, failing & start.members, passing)
        for start in starts
        if failing & start.members
    ]
    clean = [
        rule
        for rule in parts
        if 4 * _meeting(rule, passing).bit_count() <= _meeting(rule, failing).bit_count()
    ]
    best = max(clean, key=lambda rule: (_meeting(rule, failing).bit_count(), -len(rule)), default=whole)
    # A rule with a condition for every failure or two is a coincidence.
    return (
        best if _meeting(best, failing).bit_count() >= max(3 * len(best), failing.bit_count() / 8) else whole
    )


def _necessary(conditions: list[Condition], failing: int, passing: int) -> list[Condition]:
    """Of the conditions that every failure meets, few that between them shut out the most passes."""
    shared = [condition for condition in conditions if condition.members & failing == failing]
    rule: list[Condition] = []
    left, enough = passing, max(1, min(passing.bit_count(), failing.bit_count()) // 8)
    while shared and len(rule) < _MOST_CONDITIONS:
        best = max(shared, key=lambda condition: (left & ~condition.members).bit_count() / condition.cost)
        if (left & ~best.members).bit_count() < enough:
            break
        rule.append(best)
        left &= best.members
    for condition in list(rule):
        rest = [other for other in rule if other is not condition]
        if (_meeting(rest, passing) & ~left).bit_count() < enough:
            rule, left = rest, _meeting(rest, passing)
    return rule


def _score(rule: list[Condition], failing: int, passing: int) -> float:
    hits = _meeting(rule, failing).bit_count()
    return hits * hits / (hits + _meeting(rule, passing).bit_count() + 1)


def _meeting(rule: list[Condition], members: int) -> int:
    for condition in rule:
        members &= condition.members
    return members


def _columns(cases: list[Result]) -> dict[str, dict[Any, int]]:
    """For each property, the results that have each of its values."""
    columns: dict[str, dict[Any, int]] = defaultdict(lambda: defaultdict(int))
    for position, result in enumerate(cases):
        for key, value in (("dtype", result.dtype), *result.properties.items()):
            columns[key][value] |= 1 << position
    return columns


def _conditions(columns: dict[str, dict[Any, int]], failing: int) -> Iterator[Condition]:
    for key, column in columns.items():
        seen = [value for value, members in column.items() if members & failing]
        cost = {"case_name": 1.3, "elements": 1.2, "rank": 1.1, "lead": 1.05}.get(key, 1.0)
        if len(column) > 6 and all(type(value) is int for value in column):
            yield from _thresholds(key, column, seen, cost)
            continue
        for value in seen:
            yield Condition(_equals(key, value), column[value], cost + 0.3 * (value in _ORDINARY))
        for value in column.keys() - seen if len(column) > 2 else ():
            is_natural = value in (*_ORDINARY, "absent", None)
            yield Condition(
                _equals(key, value, negated=True),
                _union(column, column.keys() - {value}),
                cost + (0.05 if is_natural else 1),
            )
        for words, family in _FAMILIES.get(key, {}).items():
            yield Condition(words, _union(column, family), cost + 0.01)
        if 1 < len(seen) <= 4 and 2 * len(seen) <= len(column):
            names = sorted(map(str, seen))
            yield Condition(
                _equals(key, f"{', '.join(names[:-1])} or {names[-1]}"), _union(column, seen), cost + 0.2
            )


def _thresholds(key: str, column: dict[Any, int], seen: list[int], cost: float) -> Iterator[Condition]:
    values = sorted(column)
    for value in seen:
        yield Condition(f"{key} = {value}", column[value], cost + (0.02 if value > 1 else -0.01))
        if below := [other for other in values if other < value]:
            # Kernels switch at powers of two, so name the one just under the shortest failure.
            power = 1 << max(value - 1, 1).bit_length() - 1
            bound = power if below[-1] <= power < value else below[-1]
            yield Condition(f"{key} > {bound}", _union(column, values[len(below) :]), cost)
        if above := [other for other in values if other > value]:
            yield Condition(f"{key} < {above[0]}", _union(column, values[: -len(above)]), cost + 0.4)
    for width in (2, 4, 8, 16, 32, 64, 128, 256):
        ragged = [value for value in values if value % width]
        yield Condition(f"{key} is no multiple of {width}", _union(column, ragged), cost + 0.1)


def _equals(key: str, value: Any, negated: bool = False) -> str:
    verb = "is not" if negated else "is"
    if key.endswith(".layout"):
        return f"{key.removesuffix('.layout')} {'is given' if negated and value == 'absent' else f'{verb} {value}'}"
    subjects = {
        "case_name": "the case",
        "values": "the data",
        "indices": "the index data",
        "dtype": "the dtype",
    }
    return f"{subjects[key]} {verb} {value}" if key in subjects else f"{key} {verb} {value}"


def _union(column: dict[Any, int], values: Iterable[Any]) -> int:
    return sum(column.get(value, 0) for value in values)


def _complexity(result: Result) -> tuple[Any, ...]:
    properties = result.properties
    oddities = sum(
        value not in _ORDINARY for key, value in properties.items() if key == "values" or ".layout" in key
    )
    elements = properties.get("elements")
    size = abs(elements.bit_length() - 5) if isinstance(elements, int) else 0
    return size // 4, oddities, result.dtype != "float32", size, result.case
