"""Results boiled down to ops by backend and dtype: what the page and the Markdown summary show."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from optest._base.dtypes import in_dtype_order
from optest._base.result import FAULTS, Result
from optest._results.findings import Finding, find_waived
from optest._results.verdict import relaxations, verdict_of


@dataclass
class Tally:
    """Of one check of an op in a dtype."""

    counts: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)  # Why cases went unchecked, or were relaxed.
    tightest: Result | None = None  # The pass that used most of its budget.

    @property
    def budget_used(self) -> float | None:
        return self.tightest.budget_used if self.tightest else None

    def add(self, result: Result) -> None:
        self.counts[result.status] += 1
        if result.status == "pass":
            if result.budget_used is not None and result.budget_used > (self.budget_used or 0):
                self.tightest = result
        elif result.status not in FAULTS:
            self.notes[f"{result.status}: {result.reason or result.message}"] += 1
        for option in result.relaxed or ():
            self.notes[f"relaxed by {option}"] += 1


class Column:
    """One backend of one run."""

    def __init__(self, title: str, results: list[Result], findings: list[Finding]) -> None:
        self.title, self.verdict = title, verdict_of(results)
        self.relaxations = relaxations(results)
        self.findings = findings + find_waived(results)
        self.tallies: dict[tuple[str, str, str], Tally] = defaultdict(Tally)  # By op, dtype and check.
        cells = defaultdict(list)
        for result in results:
            self.tallies[result.op, result.dtype, result.check].add(result)
            cells[result.op, result.dtype].append(result)
        self.cells = {key: verdict_of(own) for key, own in cells.items()}
        supported = {dtype for (_, dtype), cell in self.cells.items() if cell.worst != "unsupported"}
        self.dtypes = in_dtype_order(supported or (dtype for _, dtype in self.cells))
