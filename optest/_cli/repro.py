"""`optest repro`."""

from pathlib import Path
from typing import Annotated

import typer

from optest._base.files import check_outputs, write_file
from optest._cli import _options as options
from optest._cli._outputs import print_file
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._tools.repro import SCRIPT, repro_script


def command(
    case: Annotated[str, typer.Argument(metavar="ID", help="The id of a case, as a failure prints it.")],
    backend: Annotated[str, typer.Option(help="The backend that the script calls.")] = "numpy",
    specs: options.Specs = [],
    seed: Annotated[int, typer.Option(help="The seed of the run that failed.")] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
) -> None:
    """Write a script with one case's inputs, its call and the expected values."""
    check_outputs([(output, SCRIPT)], [backend, *specs])
    with Run(Settings([backend], cases=[case], specs=specs, seed=seed)) as run:
        script = repro_script(run, case)
    if output is None:
        print_file(script)
    else:
        write_file(output, [script])
