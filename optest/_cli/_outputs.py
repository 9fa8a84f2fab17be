"""The files that a command writes: never over anything else, and never left as an earlier run wrote them."""

import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from optest._base.errors import UsageError
from optest._base.files import Kind, check_outputs, failing_as_usage, is_stream, write_file
from optest._base.json_files import END
from optest._engine.resumption import AnotherRun
from optest._results.record import Record
from optest._results.storage import RESULTS, read_record, write_record
from optest._results.verdict import NO_VERDICT, Problem, Verdict, verdict_of

_UNFINISHED = Problem("the command that writes this file did not finish", NO_VERDICT)


class Output(NamedTuple):
    path: Path | None
    kind: Kind
    mark: Callable[[Path, Problem], None]  # Makes the file say that there is no verdict, and why.
    is_precious: bool = False  # It cannot be made again from another file.


def view(path: Path | None, kind: Kind, render: Callable[[Verdict], str]) -> Output:
    return Output(path, kind, lambda path, problem: write_file(path, [render(verdict_of([], [problem]))]))


def figures(path: Path | None, kind: Kind) -> Output:
    """For a format that has no way to say so, the file is absent."""
    return Output(path, kind, lambda path, _: None if is_stream(path) else path.resolve().unlink(True), True)


def results_file(path: Path | None, kind: Kind, blank: Record, is_resumed: bool = False) -> Output:
    """What the command gets done, or resumes, stays in the file."""

    def mark(path: Path, problem: Problem) -> None:
        record = blank
        if problem is _UNFINISHED and is_resumed:
            return
        if problem is not _UNFINISHED and not is_stream(path) and path.exists() and path.stat().st_size:
            record = read_record(path)
        record.complete = False
        record.problems = [*(one for one in record.problems if one != _UNFINISHED), problem]
        write_record(path, record)

    return Output(path, kind, mark, not is_resumed)


@contextmanager
def writing(outputs: Sequence[Output], inputs: Iterable[str | Path] = ()) -> Iterator[None]:
    """Until the block has written them, and if it fails, no file reads as a pass."""
    check_outputs([(output.path, output.kind) for output in outputs], inputs)
    named = [(output.path, output) for output in outputs if output.path]
    copies = [
        _keep(path, output.kind) for path, output in named if output.is_precious and not is_stream(path)
    ]
    for path, output in named:
        if not is_stream(path):
            output.mark(path, _UNFINISHED)
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, UsageError) else f"a fault in optest: {error!r}"
        for path, output in named:
            if not (isinstance(error, AnotherRun) and output.kind == RESULTS):
                with suppress(UsageError):
                    output.mark(path, Problem(cause, NO_VERDICT))
        for copy in filter(None, copies):
            print(f"what an earlier run wrote is kept as {copy}", file=sys.stderr)
        raise
    for copy in filter(None, copies):
        copy.unlink(missing_ok=True)


def _keep(path: Path, kind: Kind) -> Path | None:
    """A copy, so that a mistake in the command costs no finished run."""
    copy = path.with_name(f"{path.name}.optest-kept")
    with failing_as_usage(copy):
        if copy.exists() and not (copy.is_file() and kind.is_of(copy)):
            return None
        if path.exists() and _has_content(path):
            shutil.copyfile(path, copy)
    return copy if copy.exists() else None


def _has_content(path: Path) -> bool:
    no_results = f"[{END}".encode()
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - len(no_results)))
        return file.read() not in (b"", no_results)


def print_file(text: str) -> None:
    """Text that is meant to be redirected into a file, which is UTF-8 whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(text, end="")
