"""`optest audit`."""

from pathlib import Path
from typing import Annotated

import typer

from optest._base.files import write_file
from optest._base.text import counted, printable
from optest._cli import _options as options
from optest._cli._options import output, what
from optest._cli._outputs import figures, writing
from optest._engine.pool import useful_workers, worker_specs
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._tools.audit.auditor import audit, ops_to_audit
from optest._tools.audit.summary import AUDIT, as_json, describe_op, describe_sharpness, exit_status, tally


def command(
    op: Annotated[list[str], what("Only these ops. Your own, if you give any.", "GLOB")] = [],
    dtype: Annotated[list[str], what("The four floating ones if absent.", "D")] = [],
    check: Annotated[list[str], what("Only these of output, grad, jvp and grad2.", "C")] = [],
    specs: options.Specs = [],
    seed: options.Seed = 0,
    effort: options.Effort = "standard",
    backend: Annotated[str | None, what("Correct kernels for gradients and random ops.", "B")] = None,
    workers: options.Workers = "0",
    json: Annotated[Path | None, output("Write what became of each fault.")] = None,
) -> None:
    """Inject faults into a correct kernel, and list those that a spec lets through. Exits 1 for any."""
    backends, fates = [backend] if backend else [], []
    with writing([figures(json, AUDIT)], [*backends, *specs]):
        settings = Settings(backends, op, dtypes=dtype, checks=check, specs=specs, seed=seed, effort=effort)
        pool = worker_specs(workers)
        with Run(settings) as run:
            ops = ops_to_audit(run)
            for own in audit(run, ops, useful_workers(pool, run, len(ops))):
                fates += own
                for line in describe_op(own):
                    print(printable(line), flush=True)
        if json:
            write_file(json, [as_json(settings, sorted(fates, key=lambda fate: fate.op))])
    for line in describe_sharpness(fates):
        print(printable(line))
    print(f"{counted(len(ops), 'spec')}: {tally(fates)}")
    raise typer.Exit(exit_status(fates))
