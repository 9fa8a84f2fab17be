"""Results boiled down to ops by backend and dtype: what the page and the Markdown summary show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from optest._base.dtypes import in_dtype_order
from optest._base.result import FAULTS, Result, Status
from optest._base.text import counted
from optest._report.reasons import Reason, reasons_of
from optest._results.findings import Finding, find_waived
from optest._results.record import Record, by_column, findings_by_column
from optest._results.verdict import Problem, relaxations, verdict_of

Cell = tuple[str, str]  # An op and a dtype.


class Column:
    """One backend, and the runs that have it under one label."""

    def __init__(
        self, title: str, results: list[Result], findings: list[Finding], runs: list[Record]
    ) -> None:
        self.title, self.verdict = title, verdict_of(results)
        self.relaxations = relaxations(results)
        self.findings = findings + find_waived(results)
        self.is_complete = all(run.complete for run in runs)
        self.unfinished = {cell for run in runs for cell in run.unfinished}
        self.checks: dict[tuple[str, str, str], list[Result]] = defaultdict(list)  # By op, dtype and check.
        for result in results:
            self.checks[result.op, result.dtype, result.check].append(result)
        self.cells: dict[Cell, Counter[Status]] = {cell: Counter() for cell in self.unfinished}
        for (op, dtype, _), own in self.checks.items():
            self.cells.setdefault((op, dtype), Counter()).update(result.status for result in own)
        self.dtypes = in_dtype_order(dtype for _, dtype in self.cells)

    @property
    def is_failing(self) -> bool:
        return self.verdict.worst in FAULTS

    @property
    def gap(self) -> str | None:
        """What its results lack."""
        if self.unfinished:
            return f"{len(self.unfinished):,} of {counted(len(self.cells), 'cell')} unfinished"
        return None if self.is_complete else "incomplete"

    @property
    def summary(self) -> str:
        return "; ".join(filter(None, [self.verdict.tally or "no results", self.gap]))

    @property
    def unsupported_dtypes(self) -> dict[str, list[Reason]]:
        """Those in which it took nothing, and why."""
        taken = {dtype for (_, dtype), counts in self.cells.items() if counts.keys() != {"unsupported"}}
        taken |= {dtype for _, dtype in self.unfinished}
        return {
            dtype: reasons_of(one for key, own in self.checks.items() if key[1] == dtype for one in own)
            for dtype in self.dtypes
            if dtype not in taken
        }

    def has_planned(self, example: Result) -> bool:
        """Experiments can lead to a case that is not among the results."""
        results = self.checks.get((example.op, example.dtype, example.check), ())
        return any(result.case == example.case for result in results)


def columns_of(records: Sequence[Record]) -> list[Column]:
    """A backend that gave no result has one too."""
    results, findings, runs = by_column(records), findings_by_column(records), defaultdict(list)
    for record in records:
        for backend in record.backends:
            runs[record.title(backend)].append(record)
    return [
        Column(title, results.get(title, []), findings.get(title, []), own) for title, own in runs.items()
    ]


def worst_first(columns: Iterable[Column]) -> list[Column]:
    return sorted(columns, key=lambda one: (not one.is_failing, not (one.gap or one.verdict.exit_status)))


def is_stale_waiver(problem: Problem) -> bool:
    return ": stale waiver, " in problem.text


def gravest_first(problems: Iterable[Problem]) -> list[Problem]:
    """Stale waivers come last even where they fail the run, as there can be hundreds."""
    return sorted(problems, key=lambda problem: (is_stale_waiver(problem), not problem.exit_status))
