"""`optest run`."""

from typing import Annotated

import typer

from optest._report.terminal import show_results
from optest._run.runner import Runner
from optest._run.settings import DEFAULT_TIMEOUT, Settings

Names = list[str] | None


def command(
    backend: Annotated[Names, typer.Option(help="A name, file.py or package.module.")] = None,
    op: Annotated[Names, typer.Option(help="Ops, by glob.")] = None,
    case: Annotated[Names, typer.Option(help="Cases, by id.")] = None,
    dtype: Annotated[Names, typer.Option()] = None,
    check: Annotated[Names, typer.Option()] = None,
    specs: Annotated[Names, typer.Option(help="More spec files or folders.")] = None,
    seed: int = 0,
    effort: str = "standard",
    timeout: float = DEFAULT_TIMEOUT,
    in_process: bool = False,
) -> None:
    """Check backends against the specs."""
    selection = (tuple(names or ()) for names in (backend or ["numpy"], op, case, dtype, check, specs))
    settings = Settings(*selection, seed, effort, timeout, in_process)  # type: ignore[call-arg,arg-type]
    with Runner(settings) as runner:
        results = [result for unit in runner.units for result in runner.run(unit)]
        show_results(results, runner)
    statuses = {result.status for result in results}
    raise typer.Exit(2 if "error" in statuses else 1 if statuses & {"fail", "crash", "timeout"} else 0)
