"""`optest run`."""

import faulthandler
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated

import typer

from optest._base.errors import UsageError
from optest._base.files import check_outputs, write_file
from optest._cli import _options as options
from optest._cli._options import GATE, HOW, option, what
from optest._cli._progress import progress_bar
from optest._engine.diagnosis import diagnosed
from optest._engine.pool import useful_workers, worker_specs
from optest._engine.run import Run
from optest._engine.scope import requirements
from optest._engine.session import Session, Watcher, finished_results, new_record
from optest._engine.settings import DEFAULT_TIMEOUT, Settings
from optest._engine.shards import parse_shard, take_shard
from optest._report.terminal import show_problems, show_results
from optest._results.findings import find
from optest._results.verdict import INTERRUPTED
from optest._results.waivers import Waivers

_MOST_DIAGNOSED = 12  # Findings.


def command(
    backend: options.Backends = [],
    op: options.Ops = [],
    case: options.Cases = [],
    dtype: options.Dtypes = [],
    check: options.Checks = [],
    specs: options.Specs = [],
    seed: options.Seed = 0,
    effort: options.Effort = "standard",
    shard: Annotated[str | None, what("Only part I of N, counting from 1.", "I/N")] = None,
    workers: options.Workers = "0",
    tx: Annotated[list[str], option(HOW, "A remote worker, such as ssh=host.", "SPEC")] = [],
    timeout: Annotated[float, option(HOW, "The limit for one case.", "SECONDS")] = DEFAULT_TIMEOUT,
    resume: Annotated[bool, option(HOW, "Run only what the --json file lacks.", None, "--resume")] = False,
    in_process: Annotated[
        bool, option(HOW, "No child process and no time limit: for debuggers.", None, "--in-process")
    ] = False,
    pdb: Annotated[bool, option(HOW, "Open pdb in each kernel that fails.", None, "--pdb")] = False,
    waivers: options.WaiverFiles = [],
    strict_waivers: Annotated[
        bool, option(GATE, "Fail on a stale waiver.", None, "--strict-waivers")
    ] = False,
    require: Annotated[
        list[str], option(GATE, "Fail if these are unsupported: OP, OP/DTYPE or OP/DTYPE/CHECK.", "GLOB")
    ] = [],
    label: options.Label = None,
    json: options.Json = None,
    junit: options.Junit = None,
) -> None:
    """Check backends against the specs. Options that select may be repeated."""
    in_process = in_process or pdb
    settings = Settings(
        backend or ["numpy"], op, case, dtype, check, specs, seed, effort, timeout, in_process
    )
    pool, part = worker_specs(workers, tx), None if shard is None else parse_shard(shard)
    if pool and settings.in_process:
        raise UsageError("--in-process and --pdb run in this process, so they cannot go with -n or --tx")
    if resume and not json:
        raise UsageError("--resume needs --json FILE, the file of the run to finish")
    known_failures = Waivers(waivers)
    check_outputs([json, junit], [*settings.backends, *specs, *waivers])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # How CI systems cancel a job.
    if settings.in_process:
        faulthandler.enable(2)  # A crash now ends the run, so let it say where.

    with Run(settings, known_failures) as run:
        if not run.units:
            raise UsageError("nothing to check: no case has all of the ops, ids and dtypes selected")
        record = new_record(run)
        record.label, record.strict_waivers = label, strict_waivers
        record.require = requirements(run, require)
        record.shard, units = take_shard(run, part) if part else (None, run.units)
        record.results = finished_results(json, record) if resume and json else []
        session = Session(run, record, units, json)
        with _debugger(run) if pdb else progress_bar(session) as watch:
            verdict = session.carry_out(useful_workers(pool, run, len(units)), watch)
        if junit:
            from optest._report.junit import junit_xml

            write_file(junit, [junit_xml([record], verdict)])
        findings = find(record.results)
        try:
            if not pdb and verdict.exit_status != INTERRUPTED:
                for position, finding in enumerate(findings[:_MOST_DIAGNOSED]):
                    findings[position] = diagnosed(run, finding, record.results)
        finally:  # Ctrl-C while a case is shrunk does not cost the report.
            show_results(record.results, findings)
            if record.shard:
                print(f"shard {record.shard}" if record.results else f"shard {record.shard} is empty")
            show_problems(verdict)
    raise typer.Exit(verdict.exit_status)


@contextmanager
def _debugger(run: Run) -> Iterator[Watcher]:
    from optest._tools.debugger import debug_failures

    yield partial(debug_failures, run)
