"""Results boiled down to ops by backend and dtype: what the page and the Markdown summary show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from optest._dtypes import NAMES
from optest._report.findings import Finding, find
from optest._result import FAILURES, Result
from optest._run.record import Record, by_column

# The first of these that a cell holds gives it its colour.
SEVERITY = ("error", "crash", "timeout", "fail", "not_run", "waived", "pass", "inconclusive", "unsupported")


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)  # Why cases went unchecked, or were relaxed.
    tightest: Result | None = None  # The pass that used most of its budget.

    @property
    def budget_used(self) -> float | None:
        return self.tightest and self.tightest.budget_used  # type: ignore[return-value]

    def add(self, result: Result) -> None:
        self.counts[result.status] += 1
        if result.status == "pass":
            if result.budget_used is not None and result.budget_used > (self.budget_used or 0):
                self.tightest = result
        elif result.status not in (*FAILURES, "error"):
            self.notes[f"{result.status}: {getattr(result, 'reason', result.message)}"] += 1
        for option in result.relaxed or ():
            self.notes[f"relaxed by {option}"] += 1


@dataclass
class Column:
    title: str
    cells: dict[tuple[str, str], dict[str, Tally]]  # By op and dtype, then by check.
    findings: list[Finding]

    @property
    def counts(self) -> Counter[str]:
        return total(*self.cells.values())

    @property
    def dtypes(self) -> list[str]:
        """Those in which anything is supported."""
        used = {dtype for (_, dtype), cell in self.cells.items() if worst(total(cell)) != "unsupported"}
        return in_dtype_order(used or {dtype for _, dtype in self.cells})


def columns_of(records: Sequence[Record]) -> list[Column]:
    return [_column(title, results) for title, results in by_column(records).items()]


def total(*cells: dict[str, Tally]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for cell in cells:
        for tally in cell.values():
            counts.update(tally.counts)
    return counts


def worst(counts: Counter[str]) -> str:
    return next(status for status in SEVERITY if counts[status])


def in_dtype_order(dtypes: set[str]) -> list[str]:
    return sorted(dtypes, key=lambda dtype: (NAMES.index(dtype) if dtype in NAMES else len(NAMES), dtype))


def _column(title: str, results: list[Result]) -> Column:
    cells: dict[tuple[str, str], dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for result in results:
        cells[result.op, result.dtype][result.check].add(result)
    return Column(title, dict(cells), find(results) + find(_by_reason(results), ["waived"]))


def _by_reason(results: list[Result]) -> list[Result]:
    """With each waived failure's reason for its symptom, so that findings follow the waivers."""
    return [
        replace(r, symptom=f"{r.symptom} ({getattr(r, 'reason', '')})") if r.status == "waived" else r
        for r in results
        if r.status == "pass" or getattr(r, "waived_status", None)
    ]
