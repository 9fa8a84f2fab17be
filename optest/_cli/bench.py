"""`optest bench`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from optest._base.errors import UsageError
from optest._base.files import write_file
from optest._base.result import Result
from optest._cases.generated import GeneratedCase
from optest._cli import _options as options
from optest._cli._options import HOW, option, output, what
from optest._cli._outputs import figures, writing
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._report.terminal import make_console, show_problems
from optest._results.verdict import INTERRUPTED, NO_VERDICT, Problem, verdict_of
from optest._tools.bench.contest import bench_cases, limit_threads, measure
from optest._tools.bench.measurement import Measurement
from optest._tools.bench.summary import BENCH, as_json, show


def command(
    backend: options.Backends = [],
    op: options.Ops = [],
    dtype: Annotated[list[str], what("These dtypes. float32 if absent.", "D")] = [],
    specs: options.Specs = [],
    baseline: Annotated[str | None, what("The backend to compare with. The first if absent.", "B")] = None,
    threads: Annotated[int | None, option(HOW, "For each backend. One a core if absent.", "N")] = None,
    json: Annotated[Path | None, output("Write the figures.")] = None,
) -> None:
    """Check backends on the specs' model-sized cases, then time them forward and backward."""
    with writing([figures(json, BENCH)], [*backend, *specs]):
        settings = Settings(backend or ["numpy"], op, dtypes=dtype, specs=specs)
        threads = limit_threads(threads)
        with Run(settings) as run:
            base = _baseline(run, baseline)
            measurements, problems = _measure_all(run, bench_cases(run), base)
            endings = run.shut_down()
        if json:
            header = {"complete": not problems, "threads": threads, "baseline": base}
            write_file(json, [as_json(measurements, **header, environment=run.environment)])
    show(make_console(), measurements, base, threads)
    results = [measurement.result for measurement in measurements]
    verdict = verdict_of(results, [*(problems or _untimed(results)), *endings])
    show_problems(verdict)
    raise typer.Exit(verdict.exit_status)


def _baseline(run: Run, named: str | None) -> str:
    for target in run.targets:
        if named in (None, target.name, target.source):
            return target.name
    names = ", ".join(target.name for target in run.targets)
    raise UsageError(f"the baseline {named!r} is not among the backends ({names}): add it with --backend")


def _measure_all(
    run: Run, cases: list[GeneratedCase], baseline: str
) -> tuple[list[Measurement], list[Problem]]:
    measurements: list[Measurement] = []
    progress = make_console(stderr=True)
    for position, case in enumerate(cases, 1):
        if progress.is_terminal:  # A spinner's thread would take time from the kernels.
            progress.print(f"[{position}/{len(cases)}] {case.id}", style="dim")
        try:
            measurements += measure(run.targets, case, baseline)
        except KeyboardInterrupt:
            return measurements, [Problem(f"interrupted in case {position} of {len(cases)}", INTERRUPTED)]
    return measurements, []


def _untimed(results: list[Result]) -> Iterator[Problem]:
    """A backend with neither a time nor a failure must not look like a success."""
    for backend in dict.fromkeys(result.backend for result in results):
        own = [result for result in results if result.backend == backend]
        if verdict_of(own).state == "unchecked":
            yield Problem(f"nothing was timed for {backend}: {own[0].message}", NO_VERDICT)
