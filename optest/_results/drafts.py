"""Drafting waivers that cover a run's failures and nothing else that it planned."""

import glob
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from optest._base.dtypes import in_dtype_order
from optest._base.result import FAILURES, Result
from optest._base.text import counted, printable
from optest._cases.goals import EFFORTS
from optest._results.findings import Finding, find, joined
from optest._results.record import Record

_MOST_CONDITIONS, _MOST_ALTERNATIVES = 3, 3
_LEAST_FOR_A_RULE = 3  # Failures. Fewer are named one by one.
_HEADROOM = 2  # Over the worst error seen, for other seeds.


class _Condition(NamedTuple):
    key: str
    wanted: list[Any]  # As a waiver has it.
    values: set[str] | None = None  # As `_readings` spells them. None for a range.
    low: float = -float("inf")
    high: float = float("inf")

    def selected(self, results: list[Result]) -> list[Result]:
        key, values, low, high = self.key, self.values, self.low, self.high
        having: list[tuple[Result, Any]] = [(r, r.properties[key]) for r in results if key in r.properties]
        if values is not None:
            return [result for result, value in having if not values.isdisjoint(_readings(value))]
        return [result for result, value in having if type(value) in (int, float) and low <= value <= high]


def draft(records: Iterable[Record], reason: str | None) -> list[str]:
    """The text of each entry."""
    runs = defaultdict(list)
    for record in records:
        # Only a whole plan shows where a rule ends. Cases that were picked are evidence of themselves alone.
        is_plan = record.complete and not record.selection.get("cases")
        runs[record.effort if is_plan else None].append(record)
    entries = []
    for effort, own in runs.items():
        for finding, failed, others in _kinds(own):
            for members, scope in _scopes(failed, others, finding.cause.properties if effort else None):
                entries.append(_entry(finding, members, scope | _efforts(effort, scope), reason))
    return entries


def _kinds(records: list[Record]) -> Iterator[tuple[Finding, list[Result], list[Result]]]:
    """The faults of a finding that one entry could cover, each time with the other cases of their check."""
    results, checks = [result for record in records for result in record.results], defaultdict(list)
    for result in results:
        checks[result.backend, result.op, result.check].append(result)
    for finding in find(results, joined(one for record in records for one in record.findings)):
        kinds, first = defaultdict(list), finding.results[0]
        for result in finding.results if first.status in FAILURES else ():
            for fault in result.by_fault():
                kinds[fault.symptom, fault.tensor, fault.budget_used is not None].append(fault)
        for failed in kinds.values():
            ids, peers = {result.case for result in failed}, checks[first.backend, first.op, first.check]
            yield finding, failed, [result for result in peers if result.case not in ids]


def _scopes(
    failed: list[Result], others: list[Result], causal: Collection[str] | None
) -> Iterator[tuple[list[Result], dict[str, Any]]]:
    """One rule for all the failures if there is one, else one for each dtype, else their ids.

    `causal` has the properties that the cause speaks of. With None, no rule may be drawn.
    """
    dtypes = in_dtype_order({result.dtype for result in failed})
    others = [result for result in others if result.dtype in dtypes]
    if causal is not None and (rule := _rule(failed, others, causal)) is not None:
        yield failed, {"dtype": dtypes, "properties": rule}
    elif len(dtypes) > 1:
        for dtype in dtypes:
            yield from _scopes([result for result in failed if result.dtype == dtype], others, causal)
    else:
        yield failed, {"case": list(dict.fromkeys(_exactly(result.case) for result in failed))}


def _efforts(effort: str | None, scope: dict[str, Any]) -> dict[str, Any]:
    """A greater effort plans cases that a rule was not tried on, and a lesser one would call it stale."""
    efforts = list(EFFORTS)
    if effort not in efforts or ("case" in scope and effort == efforts[0]):
        return {}
    return {"effort": efforts[: efforts.index(effort) + 1]}


def _rule(failed: list[Result], others: list[Result], causal: Collection[str]) -> dict[str, Any] | None:
    """Properties that every failure has and that between them shut out every other case."""
    if len({result.case for result in failed}) < _LEAST_FOR_A_RULE:
        return None
    conditions = list(_conditions(failed))
    rules = (_shutting_out(others, conditions, first) for first in ([causal, ()] if causal else [()]))
    return next((rule for rule in rules if rule is not None), None)


def _shutting_out(
    others: list[Result], conditions: list[_Condition], first: Collection[str]
) -> dict[str, Any] | None:
    """Greedily, with the conditions on the `first` properties for as long as they help."""
    rule: dict[str, Any] = {}
    while others and conditions and len(rule) < _MOST_CONDITIONS:
        trials = [(condition, condition.selected(others)) for condition in conditions]
        helpful = [(one, left) for one, left in trials if one.key in first and len(left) < len(others)]
        best, others = min(helpful or trials, key=lambda trial: len(trial[1]))
        rule[best.key] = best.wanted
        conditions = [condition for condition in conditions if condition.key != best.key]
    return None if others else rule


def _conditions(failed: list[Result]) -> Iterator[_Condition]:
    """Simplest first."""
    keys = [key for key in failed[0].properties if all(key in result.properties for result in failed)]
    seen: dict[str, list[Any]] = {
        key: list({repr(r.properties[key]): r.properties[key] for r in failed}.values()) for key in keys
    }
    for key, values in sorted(seen.items(), key=lambda item: (len(item[1]), item[0] == "case_name")):
        if len(values) <= _MOST_ALTERNATIVES:
            wanted = [_exactly(value) if isinstance(value, str) else value for value in values]
            yield _Condition(key, wanted, {reading for value in values for reading in _readings(value)})
        elif all(type(value) in (int, float) for value in values):
            low, high = min(values), max(values)
            yield _Condition(key, [f">={low}"], low=low)
            yield _Condition(key, [f"<={high}"], high=high)
            yield _Condition(key, [f">={low}, <={high}"], low=low, high=high)


def _readings(value: Any) -> tuple[str, ...]:
    """To a waiver 1 is 1.0, and both are the text that spells them."""
    return (str(value), str(float(value))) if type(value) is int else (str(value),)


def _entry(finding: Finding, failed: list[Result], scope: dict[str, Any], reason: str | None) -> str:
    example = failed[0]
    names = {key: getattr(example, key) for key in ("backend", "op", "check", "symptom", "tensor")}
    keys = {key: [_exactly(name)] for key, name in names.items() if name} | scope
    lines = [f"{key}: {_yaml(value)}" for key, value in keys.items() if value]
    if worst := max(result.budget_used or 0 for result in failed):
        lines.append(f"max_budget: {float(f'{min(_HEADROOM * worst, 1.7e308):.2g}'):g}")
    lines.append(f"reason: {_yaml(reason)}" if reason else "reason:")
    headline = " ".join(printable(example.headline).split())[:200]
    count = counted(len({result.case for result in failed}), "case")
    cause = f"# It {' '.join(printable(finding.needs).split())}\n" if finding.cause.when else ""
    return f"# {count}, such as: {headline}\n{cause}- " + "\n  ".join(lines) + "\n"


def _exactly(text: str) -> str:
    """A glob for this text alone, that reads as no list or comparison. YAML has no lone surrogates."""
    escaped = re.sub(r",(?= )|^[<>=≥≤≠]|(?<=\d)(\+$|\.(?=\.))", r"[\g<0>]", glob.escape(text))
    return re.sub("^!|[\ud800-\udfff]", "?", escaped)


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list):
        items = [_yaml(item) for item in value]
        separator = ", " if sum(map(len, items)) < 80 else ",\n    "
        return items[0] if len(items) == 1 else f"[{separator.join(items)}]"
    is_word = isinstance(value, str) and value.isidentifier() and value.isascii()
    is_plain = is_word and value.lower() not in ("true", "false", "null", "none", "inf", "infinity", "nan")
    return value if is_plain else printable(json.dumps(value, ensure_ascii=False))
