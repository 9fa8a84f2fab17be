"""`optest audit`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from optest._audit.auditor import Auditor
from optest._audit.report import as_json, describe_op, exit_status, tally
from optest._report.text import printable
from optest._run.output import check_outputs, write_file
from optest._run.remote import worker_specs
from optest._run.settings import Settings

Names = list[str] | None


def command(
    op: Annotated[
        Names, typer.Option(help="Only these ops. Your own, if you give any.", metavar="GLOB")
    ] = None,
    dtype: Annotated[Names, typer.Option(help="float32 and float64 if absent.", metavar="D")] = None,
    specs: Annotated[Names, typer.Option(help="More spec files or folders.", metavar="PATH")] = None,
    seed: Annotated[int, typer.Option(help="Decides the data of every case.", metavar="N")] = 0,
    effort: Annotated[str, typer.Option(help="quick, standard or deep.", metavar="LEVEL")] = "standard",
    backend: Annotated[
        str | None, typer.Option(help="Correct kernels for gradients and random ops.", metavar="B")
    ] = None,
    workers: Annotated[str, typer.Option("-n", help="Worker processes, or auto.", metavar="WORKERS")] = "0",
    json: Annotated[
        Path | None, typer.Option(help="Write what became of each fault.", metavar="FILE")
    ] = None,
) -> None:
    """Inject faults into a correct kernel, and list those that a spec lets through. Exits 1 for any."""
    settings = Settings(
        backends=(backend,) if backend else (),
        ops=tuple(op or ()),
        dtypes=tuple(dtype or ()),
        specs=tuple(specs or ()),
        seed=seed,
        effort=effort,
    )
    count = len(worker_specs(workers, ()))
    check_outputs([json], [*settings.backends, *settings.specs])
    outcomes = []
    with closing(Auditor(settings)) as auditor:
        for own in auditor.run(count):
            outcomes += own
            for line in describe_op(own):
                print(printable(line), flush=True)
    if json:
        write_file(json, [as_json(settings, outcomes)])
    print(f"{len(auditor.ops)} spec{'s' * (len(auditor.ops) != 1)}: {tally(outcomes)}")
    raise typer.Exit(exit_status(outcomes))
