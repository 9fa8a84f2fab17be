"""`optest bench`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from optest._bench.measurement import Measurement
from optest._bench.report import as_json, show
from optest._bench.running import bench_cases, limit_threads, measure
from optest._cases.recipe import Recipe
from optest._errors import SpecFault, UsageError
from optest._report.terminal import make_console
from optest._report.text import printable
from optest._result import FAILURES
from optest._run.output import check_outputs, write_file
from optest._run.record import describe_environment
from optest._run.runner import Runner
from optest._run.settings import Settings

Names = list[str] | None
_INTERRUPTED = 130


def command(
    backend: Annotated[
        Names, typer.Option(metavar="B", help="A name, file.py or package.module. numpy if absent.")
    ] = None,
    op: Annotated[Names, typer.Option(metavar="GLOB", help="Only these ops.")] = None,
    dtype: Annotated[Names, typer.Option(metavar="D", help="These dtypes. float32 if absent.")] = None,
    specs: Annotated[Names, typer.Option(metavar="PATH", help="More spec files or folders.")] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="B", help="The backend to compare with. The first if absent.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="For each backend. One a core if absent.")
    ] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the figures.")] = None,
) -> None:
    """Check backends on the specs' model-sized cases, then time them forward and backward."""
    sources = tuple(backend or ["numpy"])
    settings = Settings(
        backends=sources, ops=tuple(op or ()), dtypes=tuple(dtype or ()), specs=tuple(specs or ())
    )
    check_outputs([json], [*sources, *settings.specs])
    threads = limit_threads(threads)
    with Runner(settings) as runner:
        base, cases = _baseline(runner, baseline), bench_cases(runner)
        _require_cases(runner, cases)
        measurements, complaints = _measure_all(runner, cases, base)
    show(make_console(), measurements, base, threads)
    if json:
        environment = describe_environment((t.name, t.coverage.environment) for t in runner.targets)
        header = {
            "complete": not complaints,
            "threads": threads,
            "baseline": base,
            "environment": environment,
        }
        write_file(json, [as_json(measurements, **header)])
    complaints = complaints or dict.fromkeys(_untimed(measurements), 2)
    for text in complaints:
        make_console(stderr=True).print(printable(text), style="bold red")
    statuses = [2 if each.status == "error" else int(each.status in FAILURES) for each in measurements]
    raise typer.Exit(max([*statuses, *complaints.values()]))


def _baseline(runner: Runner, named: str | None) -> str:
    for target in runner.targets:
        if named in (None, target.name, target.source):
            return target.name
    names = ", ".join(target.name for target in runner.targets)
    raise UsageError(f"the baseline {named!r} is not among the backends ({names}): add it with --backend")


def _require_cases(runner: Runner, cases: Sequence[tuple[Recipe, str]]) -> None:
    timed = {recipe.spec.op for recipe, _ in cases}
    for glob in runner.settings.ops or ["*"]:
        if timed.isdisjoint(runner.catalogue.matching([glob])):
            dtypes = f" in {' or '.join(runner.settings.dtypes)}" * bool(runner.settings.dtypes)
            raise UsageError(f"nothing to time: no spec that matches {glob!r} has a `bench` case{dtypes}")


def _measure_all(
    runner: Runner, cases: Sequence[tuple[Recipe, str]], baseline: str
) -> tuple[list[Measurement], dict[str, int]]:
    """Also returns why any case is missing, with the exit status that is then due."""
    measurements: list[Measurement] = []
    complaints, progress = {}, make_console(stderr=True)
    for position, (recipe, dtype) in enumerate(cases, 1):
        if progress.is_terminal:  # A spinner's thread would take time from the kernels.
            progress.print(f"[{position}/{len(cases)}] {recipe.id(dtype)}", style="dim")
        try:
            measurements += measure(runner.targets, recipe, dtype, baseline)
        except SpecFault as fault:
            complaints[f"{recipe.id(dtype)} cannot be made: {fault}"] = 2
        except KeyboardInterrupt:
            complaints[f"interrupted in case {position} of {len(cases)}"] = _INTERRUPTED
            break
    return measurements, complaints


def _untimed(measurements: Sequence[Measurement]) -> Iterator[str]:
    """A backend with neither a time nor a failure must not look like a success."""
    for backend in dict.fromkeys(each.backend for each in measurements):
        own = [each for each in measurements if each.backend == backend]
        if not any(each.status in ("pass", "error", *FAILURES) for each in own):
            yield f"nothing was timed for {backend}: {own[0].message}"
