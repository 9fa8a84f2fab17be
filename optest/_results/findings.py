"""Failures grouped by cause, as every report shows them and as a results file keeps them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from optest._base.result import FAULTS, WOULD_PASS, Result
from optest._base.text import counted

_ORDINARY = ("normal", "contiguous", "random")
_NUMBERS = re.compile(r"got (\S+), wanted (\S+),")
NUMBER = "number"  # The manner of a failure in which no NaN or infinity is lost or invented.
NOT_TRIED = "no experiments were run"


@dataclass
class Cause:
    # Each list of clauses is enough for a failure. An empty one needs nothing; with none, it was not found.
    when: list[list[str]] = field(default_factory=list)
    properties: list[str] = field(default_factory=list)  # Those of a result that the clauses speak of.
    passes: int = 0  # Planned cases that meet it, and pass all the same.
    is_only: bool = False  # Nothing outside it failed in this way.
    doubt: str | None = None  # Why it was not found, or what it lacks.
    strays: int = 0  # Failures outside it, in which other data showed the fault by chance.

    def words(self, failures: int) -> str:
        if not self.when:
            return f"cause not found: {self.doubt or NOT_TRIED}"
        inside = failures - self.strays
        counts = f"{inside:,} of {inside + self.passes:,}"
        strays = f"other data shows it by chance, in {counted(self.strays, 'case')}" if self.strays else None
        doubt = "".join(f"; {remark}" for remark in (self.doubt, strays) if remark)
        if not all(self.when):
            return f"fails on plain cases, and needs nothing special ({counts} cases){doubt}"
        shared = [clause for clause in self.when[0] if all(clause in other for other in self.when)]
        ways = ", or ".join(" and ".join(one for one in own if one not in shared) for own in self.when)
        rule = " and ".join([*shared, *([f"either {ways}"] if len(self.when) > 1 else [])])
        share = f" ({counts} such cases)" if self.passes else ""
        return f"fails {'only when' if self.is_only else 'when'} {rule.removeprefix('either ')}{share}{doubt}"


@dataclass
class StoredFinding:
    cases: list[str]  # Of the example's backend and check.
    cause: Cause
    example: Result
    operands: list[str] = field(default_factory=list)
    smaller: str | None = None


@dataclass
class Finding:
    results: list[Result]  # Of one backend, op, check and status.
    cause: Cause = field(default_factory=Cause)
    chosen: Result | None = None  # The example that experiments led to. It need not be a planned case.
    operands: Sequence[str] = ()  # Its inputs and attrs, as lines to show.
    smaller: str | None = None  # The id of a smaller failure, where the example is one that was asked for.
    needs: str = ""  # The cause in words, with the counts of the whole finding.

    def __post_init__(self) -> None:
        self.needs = self.needs or self.cause.words(len(self.results))

    @property
    def example(self) -> Result:
        return self.chosen or min(self.results, key=complexity)

    @property
    def stored(self) -> StoredFinding:
        cases = [result.case for result in self.results]
        return StoredFinding(cases, self.cause, self.example, list(self.operands), self.smaller)

    def by_dtype(self) -> dict[str, "Finding"]:
        """Its part in each dtype, with an example in that dtype."""
        parts = defaultdict(list)
        for result in self.results:
            parts[result.dtype].append(result)
        bare = replace(self, chosen=None, operands=(), smaller=None)
        own = self.chosen.dtype if self.chosen else None
        return {dtype: replace(self if dtype == own else bare, results=parts[dtype]) for dtype in parts}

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

        def is_typical(part: str) -> bool:
            """A declaration that most failures would outlive is not their cause."""
            return (
                2 * counts[part] > len(self.results)
                if WOULD_PASS in part
                else 8 * counts[part] >= len(patterns)
            )

        return "; ".join(filter(is_typical, typical)) or None


def find(results: Sequence[Result], stored: Iterable[StoredFinding] = ()) -> list[Finding]:
    """Every fault is in one: a stored one, or else one for its symptom that has no cause."""
    faults = [result for result in results if result.status in FAULTS]
    unclaimed = {result.key: result for result in faults}
    findings = []
    for one in stored:
        keys = [(one.example.backend, case, one.example.check) for case in one.cases]
        if members := [unclaimed.pop(key) for key in keys if key in unclaimed]:
            findings.append(Finding(members, one.cause, one.example, one.operands, one.smaller))
    return findings + [Finding(own) for own in by_symptom(unclaimed.values())]


def find_waived(results: Iterable[Result]) -> list[Finding]:
    """One for each reason and symptom. The reason stands for the cause."""
    groups = defaultdict(list)
    for result in results:
        if result.waived_status:
            groups[result.backend, result.op, result.check, result.symptom, result.reason].append(result)
    return [Finding(own, needs=f"waived: {own[0].reason}") for own in groups.values()]


def joined(stored: Iterable[StoredFinding]) -> list[StoredFinding]:
    """Shards that met one fault in different dtypes each stored it."""
    groups = defaultdict(list)
    for one in stored:
        example = one.example
        groups[example.backend, example.op, example.check, symptom_of(example), repr(one.cause.when)].append(
            one
        )
    findings = []
    for own in groups.values():
        passes, is_only = sum(one.cause.passes for one in own), all(one.cause.is_only for one in own)
        cause = replace(
            own[0].cause, passes=passes, is_only=is_only, strays=sum(one.cause.strays for one in own)
        )
        findings.append(replace(own[0], cause=cause, cases=[case for one in own for case in one.cases]))
    return findings


def by_symptom(faults: Iterable[Result]) -> list[list[Result]]:
    groups = defaultdict(list)
    for result in faults:
        groups[result.backend, result.op, result.check, symptom_of(result)].append(result)
    return list(groups.values())


def symptom_of(result: Result) -> tuple[str, str]:
    """A bias is wrong values too, that only many elements show."""
    return result.status, (result.symptom or "").replace("biased", "values")


def manner_of(result: Result) -> str:
    """A lost NaN, an invented one and a wrong number seldom have one cause."""
    numbers = _NUMBERS.search(result.headline)
    got, wanted = (number.lstrip("-") in ("nan", "inf") for number in numbers.groups()) if numbers else (0, 0)
    return "lost" if wanted and not got else "invented" if got else NUMBER


def complexity(result: Result) -> tuple[Any, ...]:
    """The least is the plainest failure of a handy size."""
    properties = result.properties
    choices = [value for key, value in properties.items() if key == "values" or ".layout" in key]
    oddities = sum(value not in _ORDINARY for value in choices)
    elements = properties.get("elements")
    size = abs(elements.bit_length() - 5) if isinstance(elements, int) else 0
    return result.is_of_decoy, size // 4, oddities, result.dtype != "float32", size, result.case
