"""The report at the end of a run: a table of ops by dtype for each backend, findings, and totals."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from optest._base.dtypes import in_dtype_order
from optest._base.result import FAULTS, NO_KERNEL, STATUSES, Result
from optest._base.text import counted, printable
from optest._results.findings import Finding
from optest._results.verdict import FAILED, Verdict, relaxations, verdict_of

_MOST_FINDINGS = 40
_STYLES = {"pass": "green", "waived": "yellow", "not_run": "yellow"} | dict.fromkeys(FAULTS, "bold red")


def make_console(**options: Any) -> Console:
    """One that takes no text for markup and wraps no command."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, **options)


def show_results(results: Sequence[Result], findings: Sequence[Finding]) -> None:
    console, by_backend = make_console(), defaultdict(list)
    for result in results:
        by_backend[result.backend].append(result)
    for backend, own in by_backend.items():
        _show_table(console, backend, own)
    for finding in findings[:_MOST_FINDINGS]:
        console.print()
        console.print(describe(finding))
    if len(findings) > _MOST_FINDINGS:
        console.print(f"\n{len(findings) - _MOST_FINDINGS} more findings: narrow the run with --op.")
    console.print()
    for backend, own in by_backend.items():
        console.print(_totals(backend, own))


def show_problems(verdict: Verdict) -> None:
    for status, own in groupby(verdict.problems, lambda problem: problem.exit_status):
        text = "\n".join(printable(problem.text) for problem in own)
        make_console(stderr=status > FAILED).out(text, style="bold red" if status else "yellow")


def describe(finding: Finding) -> Text:
    example = finding.example
    subject = f"{example.backend} {example.op} {example.check}"
    count = counted(len(finding.results), "case")
    title = f"{example.status.upper()} {subject}: {example.symptom}, in {count}"
    dtypes = in_dtype_order(result.dtype for result in finding.results)
    lines = [finding.needs, f"case   {example.case}", *finding.operands]
    lines += (example.message or "").splitlines()
    pattern = finding.pattern
    if pattern and not set(pattern.split("; ")) <= set((example.pattern or "").split("; ")):
        pattern = f"in other cases: {pattern}"
    lines += filter(None, [pattern, *example.other_faults, example.repro and f"rerun  {example.repro}"])
    lines += [f"a smaller case fails too: {finding.smaller}"] if finding.smaller else []
    body = "".join(f"\n  {printable(line)}" for line in lines)
    return Text.assemble((printable(f"{title} ({', '.join(dtypes)})"), "bold red"), body)


def _show_table(console: Console, backend: str, results: list[Result]) -> None:
    cells: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.message != NO_KERNEL:
            cells[result.op][result.dtype].append(result)
    if not cells:
        return
    dtypes = in_dtype_order(dtype for row in cells.values() for dtype in row)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(Text(printable(backend)), no_wrap=True)
    for dtype in dtypes:
        table.add_column(dtype, justify="right", no_wrap=True)
    for op, row in sorted(cells.items()):
        table.add_row(Text(printable(op)), *(_cell(verdict_of(row[d])) if d in row else "" for d in dtypes))
    console.print()
    width = console.width
    console.width = max(width, console.measure(table, options=console.options.update_width(400)).maximum)
    console.print(table)
    console.width = width


def _cell(verdict: Verdict) -> Text:
    if (status := verdict.worst) not in _STYLES:
        return Text("-", "dim")
    if status == "not_run" and verdict.is_partial:
        return Text(f"{verdict.counts['pass']} so far", _STYLES[status])
    return Text(f"{verdict.counts[status]} {'ok' if status == 'pass' else status}", _STYLES[status])


def _totals(backend: str, results: list[Result]) -> Text:
    verdict = verdict_of(results)
    counts = verdict.counts
    parts = [Text(f"{counts[s]:,} {s}", _STYLES.get(s, "dim")) for s in STATUSES if counts[s]]
    totals = Text(f"{printable(backend)}: ", "bold") + Text(", ").join(parts)
    if verdict.is_partial:
        totals.append(" (a partial run)", "yellow")
    gaps = defaultdict(set)
    for result in results:
        if result.status in ("unsupported", "not_run"):
            gaps[result.status.replace("_", " "), result.message].add(result.op)
    for (status, reason), ops in sorted(gaps.items(), key=lambda gap: -len(gap[1]))[:8]:
        which = ", ".join(sorted(ops)) if len(ops) <= 4 else f"{len(ops)} ops"
        totals.append(printable(f"\n  {status}: {reason or 'the run ended first'} ({which})"), "dim")
    if relaxed := relaxations(results):
        totals.append(printable(f"\n  relaxed by: {', '.join(relaxed)}"), "dim")
    return totals
