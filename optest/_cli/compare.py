"""`optest compare`."""

import gc
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from optest._base.text import printable
from optest._report.terminal import make_console
from optest._results.changes import REGRESSIONS, compare
from optest._results.merge import merge

_MOST_GROUPS, _MOST_LINES = 30, 3
_STYLES = {"Newly waived": "bold yellow", **dict.fromkeys(REGRESSIONS, "bold red")}


def command(
    old: Annotated[Path, typer.Argument(help="A results file, or a folder of them.")],
    new: Annotated[Path, typer.Argument(help="The later one.")],
    everything: Annotated[bool, typer.Option("--all", help="List every case that changed.")] = False,
) -> None:
    """List new failures, lost coverage, worse accuracy and fixes. Exits 1 on a regression."""
    gc.disable()  # As in optest report.
    before, after = merge([old])[0], merge([new])[0]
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
    for path, side in (old, before), (new, after):
        if not all(record.complete for record in side):
            console.print(printable(f"note: {path} is incomplete"), style="yellow")
    is_regression = not changes.keys().isdisjoint(REGRESSIONS)
    console.print("Regression." if is_regression else "No regression.", style="bold")
    raise typer.Exit(int(is_regression))
