"""The report at the end of a run: findings, then a table of ops by dtype for each backend."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from optest._dtypes import NAMES
from optest._report.findings import Finding, explain, find
from optest._report.text import printable
from optest._result import FAILURES, Result

if TYPE_CHECKING:
    from optest._run.runner import Runner

_MOST_FINDINGS, _MOST_SHRUNK = 40, 12
_MOST_PRINTED = 48  # Input elements of a case that still fits on a screen.
_STYLES = {
    "pass": "green",
    "waived": "yellow",
    "not_run": "yellow",
    "inconclusive": "dim",
    "unsupported": "dim",
}


def make_console(**options: Any) -> Console:
    """One that takes no text for markup and wraps no command."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, **options)


def show_results(
    results: Sequence[Result], runner: "Runner | None" = None, console: Console | None = None
) -> None:
    """With a runner, each finding's example is shrunk first."""
    console = console or make_console()
    by_backend = defaultdict(list)
    for result in results:
        by_backend[result.backend].append(result)
    for backend, own in by_backend.items():
        _show_table(console, backend, own)
    findings = find(results)
    for position, finding in enumerate(findings[:_MOST_FINDINGS]):
        console.print()
        console.print(
            describe(
                finding, by_backend[finding.example.backend], runner if position < _MOST_SHRUNK else None
            )
        )
    if len(findings) > _MOST_FINDINGS:
        console.print(f"\n{len(findings) - _MOST_FINDINGS} more findings: narrow the run with --op.")
    console.print()
    for backend, own in by_backend.items():
        console.print(_totals(backend, own))


def describe(finding: Finding, results: Sequence[Result], runner: "Runner | None" = None) -> Text:
    example, needs = finding.example, finding.needs
    inputs: list[str] = []
    if runner and example.status in ("fail", "crash"):
        example, needs, inputs = _shrunk(finding, results, runner)
    count = f"{len(finding.results):,} case{'s' * (len(finding.results) != 1)}"
    subject = f"{example.backend} {example.op} {example.check}"
    title = f"{example.status.upper()} {subject}: {example.symptom}, in {count}"
    dtypes = sorted({result.dtype for result in finding.results}, key=_dtype_order)
    lines = [needs, f"case   {example.case}", *inputs, *(example.message or "").splitlines()]
    pattern = finding.pattern
    if pattern and not set(pattern.split("; ")) <= set((example.pattern or "").split("; ")):
        pattern = f"in other cases: {pattern}"
    lines += filter(None, [pattern, example.repro and f"rerun  {example.repro}"])
    body = "".join(f"\n  {printable(line)}" for line in lines)
    return Text.assemble((printable(f"{title} ({', '.join(dtypes)})"), "bold red"), body)


def _shrunk(finding: Finding, results: Sequence[Result], runner: "Runner") -> tuple[Result, str, list[str]]:
    from optest._run.shrinking import Shrinker

    shrinker = Shrinker(runner, finding.example)
    example = shrinker.shrink()
    passed = [r for r in results if (r.op, r.check, r.status) == (example.op, example.check, "pass")]
    trials = [
        trial for trial in shrinker.trials if trial.status == "pass" or trial.symptom == example.symptom
    ]
    (sharper,) = explain(finding.results, passed, [*trials, example])
    sharper.is_only_cause = finding.is_only_cause
    return example, sharper.needs, _inputs(shrinker, runner.settings.seed)


def _inputs(shrinker: Any, seed: int) -> list[str]:
    import numpy as np

    from optest._cases.drawing import draw_case
    from optest._dtypes import widen

    case = draw_case(shrinker.recipe, shrinker.dtype, seed)
    lines: list[str] = []
    fits = sum(array.size for array in case.arrays.values()) <= _MOST_PRINTED
    for label, array in case.arrays.items():
        lengths = getattr(case.inputs.get(label), "lengths", None)
        head = f"{label:<6} {array.dtype}{list(array.shape)}" + (
            f" in lengths {list(lengths)[:12]}" if lengths else ""
        )
        style: Any = {"float_kind": "{:.6g}".format}
        data = np.array2string(widen(array), 100, separator=", ", formatter=style, prefix=f"{head} = ")
        lines += filter(str.strip, f"{head} = {data}".splitlines()) if fits and array.size else [head]
    if case.attrs:
        lines.append(
            "attrs  " + shlex.join(f"{name}={value}".replace(" ", "") for name, value in case.attrs.items())
        )
    return lines


def _show_table(console: Console, backend: str, results: list[Result]) -> None:
    cells: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for result in results:
        if result.message != "no kernel":
            cells[result.op][result.dtype][result.status] += 1
    if not cells:
        return
    dtypes = sorted({dtype for row in cells.values() for dtype in row}, key=_dtype_order)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(Text(printable(backend)), no_wrap=True)
    for dtype in dtypes:
        table.add_column(dtype, justify="right", no_wrap=True)
    for op in sorted(cells):
        table.add_row(
            Text(printable(op)), *(_cell(cells[op][dtype]) if dtype in cells[op] else "" for dtype in dtypes)
        )
    console.print()
    width = console.width
    console.width = max(width, console.measure(table, options=console.options.update_width(400)).maximum)
    console.print(table)
    console.width = width


def _cell(counts: Counter[str]) -> Text:
    for status in ("error", "crash", "timeout", "fail", "not_run", "waived", "pass"):
        if counts[status]:
            return Text(
                f"{counts[status]} {'ok' if status == 'pass' else status}", _STYLES.get(status, "bold red")
            )
    return Text("-", "dim")


def _totals(backend: str, results: list[Result]) -> Text:
    counts = Counter(result.status for result in results)
    order = ("pass", *FAILURES, "error", "waived", "not_run", "inconclusive", "unsupported")
    statuses = [*order, *counts.keys() - set(order)]
    parts = [Text(f"{counts[s]:,} {s}", _STYLES.get(s, "bold red")) for s in statuses if counts[s]]
    totals = Text(f"{printable(backend)}: ", "bold") + Text(", ").join(parts)
    gaps = defaultdict(set)
    for result in results:
        if result.status in ("unsupported", "not_run"):
            gaps[result.status.replace("_", " "), result.message].add(result.op)
    for (status, reason), ops in sorted(gaps.items(), key=lambda gap: -len(gap[1]))[:8]:
        which = ", ".join(sorted(ops)) if len(ops) <= 4 else f"{len(ops)} ops"
        totals.append(printable(f"\n  {status}: {reason or 'the run ended first'} ({which})"), "dim")
    if relaxed := sorted({option for result in results for option in result.relaxed or ()}):
        totals.append(printable(f"\n  relaxed by: {', '.join(relaxed)}"), "dim")
    return totals


def _dtype_order(dtype: str) -> int:
    return NAMES.index(dtype) if dtype in NAMES else len(NAMES)
