"""Failures grouped by cause, each with the properties that it needs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from optest._base.result import FAULTS, Result
from optest._results.rules import ORDINARY, Evidence, meeting

_MOST_CAUSES = 4  # For one symptom of one op. Whatever is left makes one more finding.


@dataclass
class Finding:
    results: list[Result]
    conditions: list[str]  # Every one of `results` meets them all.
    passes: int  # How many passing cases meet them too.
    others: int  # How many cases of the same check passed in all.
    is_only_cause: bool = True
    shrunk: Result | None = None  # A smaller case that fails in the same way, if one was looked for.
    operands: Sequence[str] = ()  # That case's inputs and attrs, as lines to show.

    @property
    def example(self) -> Result:
        """The simplest failure that is known."""
        return self.shrunk or min(self.results, key=_complexity)

    @property
    def needs(self) -> str:
        count = len(self.results)
        if not self.others:
            return "no case of this check passes"
        if not self.conditions:
            return f"fails in {count:,} of {count + self.passes:,} cases, whatever their properties"
        share = f" ({count:,} of {count + self.passes:,} such cases)" if self.passes else ""
        when = "only when" if self.is_only_cause else "when"
        return f"fails {when} {' and '.join(self.conditions)}{share}"

    @property
    def pattern(self) -> str | None:
        """What the wrong elements have in common across the failures. One small case would not show it."""
        patterns = [result.pattern.split("; ") for result in self.results if result.pattern]
        counts = Counter(part for parts in patterns for part in parts)
        if not counts:
            return None
        commonest = counts.most_common(1)[0][0]
        beside = Counter(part for parts in patterns if commonest in parts for part in parts)
        typical = max(patterns, key=lambda parts: sum(beside[part] for part in parts))
        return "; ".join(part for part in typical if 8 * counts[part] >= len(patterns)) or None


def find(results: Iterable[Result], statuses: Collection[str] = FAULTS) -> list[Finding]:
    """One finding for each cause among the results with these statuses."""
    return [
        finding for failed, passed in by_symptom(results, statuses) for finding in explain(failed, passed)
    ]


def by_symptom(results: Iterable[Result], statuses: Collection[str]) -> list[tuple[list[Result], ...]]:
    """The failures of one kind in one check of an op, each time with that check's passes."""
    passes, failures = defaultdict(list), defaultdict(list)
    for result in results:
        if result.status == "pass":
            passes[result.backend, result.op, result.check].append(result)
        elif result.status in statuses:
            failures[result.backend, result.op, result.check, result.status, result.symptom].append(result)
    return [(failed, passes[key[:3]]) for key, failed in failures.items()]


def explain(failed: list[Result], passed: list[Result], trials: Sequence[Result] = ()) -> list[Finding]:
    """Learn a rule for as many failures as one can tell from the passes, then a rule for the rest.

    `trials` are further passes and failures, which inform the rules but are not counted.
    """
    if all(result.properties.get("elements") != 0 for result in failed):
        passed = [result for result in passed if result.properties.get("elements") != 0] or passed
    evidence = Evidence([*failed, *passed, *trials])
    findings: list[Finding] = []
    planned = (1 << len(failed) + len(passed)) - 1
    remaining = evidence.failing
    while remaining & planned:
        rule = evidence.rule(remaining, may_split=len(findings) < _MOST_CAUSES and not trials)
        members = meeting(rule, remaining)
        own = [result for position, result in enumerate(failed) if members >> position & 1]
        passes = meeting(rule, evidence.passing & planned).bit_count()
        findings.append(Finding(own, [condition.words for condition in rule], passes, len(passed)))
        remaining &= ~members
    for finding in findings:
        finding.is_only_cause = len(findings) == 1
    return findings


def _complexity(result: Result) -> tuple[Any, ...]:
    properties = result.properties
    choices = [value for key, value in properties.items() if key == "values" or ".layout" in key]
    oddities = sum(value not in ORDINARY for value in choices)
    elements = properties.get("elements")
    size = abs(elements.bit_length() - 5) if isinstance(elements, int) else 0
    return result.is_of_decoy, size // 4, oddities, result.dtype != "float32", size, result.case
