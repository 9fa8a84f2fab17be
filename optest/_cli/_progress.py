"""What a run shows as it goes: its failures, and a progress bar."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from optest._base.result import FAULTS, Result
from optest._base.text import printable
from optest._engine.schedule import Unit
from optest._engine.session import Session, Watcher

_MOST_ANNOUNCED = 40


@contextmanager
def progress(session: Session) -> Iterator[Watcher]:
    announced: set[tuple[str | None, ...]] = set()

    with _bar(session) as advance:

        def watch(unit: Unit, results: Sequence[Result]) -> None:
            for fault in (result for result in results if result.status in FAULTS):
                kind = fault.backend, fault.op, fault.check, fault.status, fault.symptom
                if kind not in announced and len(announced) < _MOST_ANNOUNCED:
                    announced.add(kind)
                    line = f"{fault.status}: {fault.backend} {fault.check} of {fault.case}: {fault.symptom}"
                    print(printable(line), flush=True)
            advance(unit, results)

        yield watch


@contextmanager
def _bar(session: Session) -> Iterator[Watcher]:
    """Shown only on a terminal, and gone when the run ends."""
    if not sys.stderr.isatty():
        yield lambda unit, results: None
        return
    from rich import progress as rich
    from rich.console import Console

    bar = rich.Progress(
        rich.BarColumn(24),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
        redirect_stdout=sys.stdout.isatty(),
    )
    task, counts = bar.add_task("", total=len(session.results)), Counter[bool]()

    def watch(unit: Unit, results: Sequence[Result]) -> None:
        counts.update(result.status in FAULTS for result in results)
        words = f"{counts.total():,} results, {counts[True]:,} failing  {printable(unit.op)} {unit.dtype}"
        bar.update(task, completed=len(session.results) - len(session.unfinished), description=words)

    with bar:
        yield watch
