"""`optest compare`."""

import gc
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from optest._base.result import FAULTS
from optest._base.text import printable
from optest._report.terminal import make_console
from optest._results.changes import NOW_WAIVED, REGRESSIONS, Changes, compare
from optest._results.merge import merge
from optest._results.record import Record
from optest._results.verdict import FAILED, NO_VERDICT, Verdict, verdict_of

_MOST_GROUPS, _MOST_LINES = 30, 3
_STYLES = {NOW_WAIVED: "bold yellow", "Newly waived": "bold yellow", **dict.fromkeys(REGRESSIONS, "bold red")}


def command(
    old: Annotated[Path, typer.Argument(help="A results file, or a folder of them.")],
    new: Annotated[Path, typer.Argument(help="The later one.")],
    everything: Annotated[bool, typer.Option("--all", help="List every case that changed.")] = False,
) -> None:
    """List new failures, lost coverage, worse accuracy and fixes. Exits 1 on a regression."""
    gc.disable()  # As in optest report.
    before, (after, new_problems) = merge([old])[0], merge([new])
    changes, console = compare(before, after), make_console()
    most_groups, most_lines = (None, None) if everything else (_MOST_GROUPS, _MOST_LINES)
    for kind, groups in changes.items():
        console.print(f"{kind}: {sum(map(len, groups.values())):,}", style=_STYLES.get(kind, "bold green"))
        for group, lines in list(groups.items())[:most_groups]:
            console.print(printable(f"  {' '.join(group)}: {len(lines):,}"), style="bold")
            console.print(printable(indent("\n".join(lines[:most_lines]), "    ")))
        if len(groups) > (most_groups or len(groups)):
            console.print(f"  and {len(groups) - _MOST_GROUPS} more groups, which --all lists")
    for key in ("seed", "effort"):
        was, now = (", ".join(sorted({str(getattr(r, key)) for r in side})) for side in (before, after))
        if was != now:
            console.print(printable(f"note: {key} was {was} and is {now}"), style="yellow")
    if not all(record.complete for record in before):
        console.print(printable(f"note: {old} is incomplete"), style="yellow")
    verdict = verdict_of((result for record in after for result in record.results), new_problems)
    for text in (text for text, status in verdict.problems if status):
        console.print(printable(f"{new}: {text}"), style="bold red")
    conclusion, exit_status = _conclusion(changes, before, after, verdict)
    console.print(conclusion, style="bold")
    raise typer.Exit(exit_status)


def _conclusion(
    changes: Changes, before: list[Record], after: list[Record], verdict: Verdict
) -> tuple[str, int]:
    """What a run did not check cannot be said to be no worse."""
    if not changes.keys().isdisjoint(REGRESSIONS):
        return "Regression.", FAILED
    if verdict.exit_status == NO_VERDICT:
        return "No verdict, as the later run has none.", NO_VERDICT
    unrun = verdict_of(result for record in after for result in record.results if result.status == "not_run")
    if unrun.exit_status or not all(record.complete for record in after):
        return "The later run is incomplete, so it may hide a regression.", FAILED
    known = {problem for record in before for problem in record.problems}
    if any(problem.exit_status and problem not in known for record in after for problem in record.problems):
        return "Regression.", FAILED
    remarks = []
    if waived := sum(map(len, changes.get(NOW_WAIVED, {}).values())):
        remarks.append(f" Checks that passed and are now waived failures: {waived:,}.")
    if failing := sum(verdict.counts[status] for status in FAULTS):
        remarks.append(f"\nChecks that still fail: {failing:,}.")
    return "No regression." + "".join(remarks), 0
