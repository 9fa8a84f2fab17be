"""`optest run`."""

import faulthandler
import math
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from optest._base.errors import UsageError
from optest._base.files import write_file
from optest._base.text import printable
from optest._cli import _options as options
from optest._cli._options import GATE, HOW, option, what
from optest._cli._outputs import results_file, view, writing
from optest._cli._progress import progress
from optest._engine.diagnosis import diagnose
from optest._engine.pool import useful_workers, worker_specs
from optest._engine.resumption import fingerprints, finished_results
from optest._engine.run import Run
from optest._engine.scope import requirements
from optest._engine.session import Session, Watcher, new_record
from optest._engine.settings import DEFAULT_TIMEOUT, Settings
from optest._engine.shards import parse_shard, take_shard
from optest._report.durations import slowest
from optest._report.junit import JUNIT, junit_xml
from optest._report.terminal import show_problems, show_results
from optest._results.findings import find
from optest._results.record import Record
from optest._results.storage import RESULTS
from optest._results.waivers import Waivers

_LEAST_FOR_CAUSES = 10  # Seconds.


def command(
    backend: options.Backends = [],
    op: options.Ops = [],
    case: Annotated[list[str], what("Only these cases: ids, or globs on planned ids.", "GLOB")] = [],
    dtype: options.Dtypes = [],
    check: options.Checks = [],
    specs: options.Specs = [],
    seed: options.Seed = 0,
    effort: options.Effort = "standard",
    shard: Annotated[str | None, what("Only part I of N, counting from 1.", "I/N")] = None,
    workers: options.Workers = "0",
    tx: Annotated[list[str], option(HOW, "A remote worker, such as ssh=host.", "SPEC")] = [],
    timeout: Annotated[float, option(HOW, "The limit for one case.", "SECONDS")] = DEFAULT_TIMEOUT,
    max_time: Annotated[
        float | None, option(HOW, "Start no case this long after the first.", "SECONDS")
    ] = None,
    fail_fast: Annotated[bool, option(HOW, "Stop at the first failure.", None, "--fail-fast", "-x")] = False,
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
    durations: Annotated[int | None, options.output("List the slowest ops and cases.", "N")] = None,
    label: options.Label = None,
    json: options.Json = None,
    junit: options.Junit = None,
) -> None:
    """Check backends against the specs. Options that select may be repeated."""
    backend, in_process = backend or ["numpy"], in_process or pdb
    blank = Record(seed=seed, effort=effort, label=label, selection={"backends": backend})
    files = [results_file(json, RESULTS, blank, resume), view(junit, JUNIT, partial(junit_xml, []))]
    with writing(files, [*backend, *specs, *waivers]):
        if durations is not None and durations < 0:
            raise UsageError(f"--durations takes how many to list, or 0 for all, not {durations}")
        how = timeout, in_process, max_time, fail_fast, durations is not None
        settings = Settings(backend, op, case, dtype, check, specs, seed, effort, *how)
        pool, part = worker_specs(workers, tx), None if shard is None else parse_shard(shard)
        if pool and settings.in_process:
            raise UsageError("--in-process and --pdb run in this process, so they cannot go with -n or --tx")
        if resume and not json:
            raise UsageError("--resume needs --json FILE, the file of the run to finish")
        known_failures = Waivers(waivers)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # How CI systems cancel a job.
        if settings.in_process:
            faulthandler.enable(2)  # A crash now ends the run, so let it say where.

        with Run(settings, known_failures) as run:
            if not run.units:
                raise UsageError("nothing to check: no case has all of the ops, ids and dtypes selected")
            record = new_record(run)
            record.label, record.strict_waivers = label, strict_waivers
            record.require, record.required = require, requirements(run, require)
            record.shard, units = take_shard(run, part) if part else (None, run.units)
            record.sources = fingerprints(run) if json else {}
            if resume and json:
                _resume(json, record)
            session = Session(run, record, units, json)
            with _debugger(run) if pdb else progress(session) as watch:
                session.carry_out(useful_workers(pool, run, len(units)), watch)
            may_experiment = not (pdb or session.was_interrupted)
            deadline = _deadline(max_time)
            findings = diagnose(run, record.results, deadline) if may_experiment else find(record.results)
            record.findings = [finding.stored for finding in findings]
            verdict = session.conclude()
        if junit:
            write_file(junit, [junit_xml([record], verdict)])
    if durations is not None:
        print(*slowest(record.results, durations or None), sep="\n")
    show_results(record.results, findings)
    if record.shard:
        print(f"shard {record.shard}" if record.results else f"shard {record.shard} is empty")
    show_problems(verdict)
    raise typer.Exit(verdict.exit_status)


def _deadline(max_time: float | None) -> float:
    """For experiments. Whoever limits a run does not want to wait minutes for its causes."""
    return math.inf if max_time is None else monotonic() + max(max_time, _LEAST_FOR_CAUSES)


def _resume(path: Path, record: Record) -> None:
    record.results, changed = finished_results(path, record)
    for name in changed:
        print(printable(f"{name} starts over: it or its specs may have changed since {path} was written"))


@contextmanager
def _debugger(run: Run) -> Iterator[Watcher]:
    from optest._tools.debugger import debug_failures

    yield partial(debug_failures, run)
