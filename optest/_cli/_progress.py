"""The progress bar."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from optest._base.result import FAULTS, Result
from optest._base.text import printable
from optest._engine.run import Unit
from optest._engine.session import Session, Watcher


@contextmanager
def progress_bar(session: Session) -> Iterator[Watcher]:
    """Shown only on a terminal, and gone when the run ends."""
    if not sys.stderr.isatty():
        yield lambda unit, results: None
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
        counts.update(result.status in FAULTS for result in results)
        words = f"{counts.total():,} results, {counts[True]:,} failing  {printable(unit.op)} {unit.dtype}"
        bar.update(task, completed=len(session.results) - len(session.unfinished), description=words)

    with bar:
        yield watch
