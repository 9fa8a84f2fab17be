"""`optest repro`."""

from pathlib import Path
from typing import Annotated

import typer

from optest._errors import UsageError
from optest._report.script import repro_script
from optest._run.runner import Runner
from optest._run.settings import Settings


def command(
    case: Annotated[str, typer.Argument(metavar="ID", help="The id of a case, as a failure prints it.")],
    backend: Annotated[str, typer.Option(help="The backend that the script calls.")] = "numpy",
    specs: Annotated[list[str] | None, typer.Option(help="More spec files or folders.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of the run that failed.")] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
) -> None:
    """Write a script with one case's inputs, its call and the expected values."""
    with Runner(Settings(backends=(backend,), cases=(case,), specs=tuple(specs or ()), seed=seed)) as runner:
        script = repro_script(runner, case)
    if output is None:
        print(script, end="")
        return
    try:
        output.write_text(script, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from None
