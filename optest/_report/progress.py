"""The progress bar."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from optest._report.text import printable
from optest._result import FAILURES, Result
from optest._run.runner import Unit
from optest._run.session import Session


@contextmanager
def progress_bar(session: Session) -> Iterator[None]:
    """Shown only on a terminal, and gone when the run ends."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
    )
    task, counts = bar.add_task("", total=len(session.results)), Counter[bool]()

    def watch(unit: Unit, results: Sequence[Result]) -> None:
        counts.update(result.status in (*FAILURES, "error") for result in results)
        words = f"{counts.total():,} results, {counts[True]:,} failing  {printable(unit.op)} {unit.dtype}"
        bar.update(task, completed=len(session.results) - len(session.unfinished), description=words)

    session.watch = watch
    with bar:
        yield
