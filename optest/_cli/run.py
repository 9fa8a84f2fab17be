"""`optest run`."""

import faulthandler
import signal
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from optest._errors import UsageError
from optest._report.progress import progress_bar
from optest._report.terminal import make_console, show_results
from optest._report.text import printable
from optest._run.job import Job
from optest._run.outcome import Complaint, complaints_of, exit_status, requirements, waiver_uses
from optest._run.output import check_outputs, write_file
from optest._run.record import Record, by_column
from optest._run.remote import worker_limit, worker_specs
from optest._run.runner import Runner
from optest._run.session import Session, finished_results, new_record
from optest._run.settings import DEFAULT_TIMEOUT, Settings
from optest._run.sharding import parse_shard, take_shard
from optest._run.waivers import Waivers

Names = list[str] | None
_INTERRUPTED = 130
_WHAT, _HOW, _GATE, _OUTPUT = "What to run", "How to run it", "What counts as failure", "Output"


def _option(panel: str, text: str, metavar: str | None = None, *names: str, **details: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **details)


def command(
    backend: Annotated[
        Names, _option(_WHAT, "A name, file.py or package.module, with :object. numpy if absent.", "B")
    ] = None,
    op: Annotated[Names, _option(_WHAT, "Only these ops.", "GLOB")] = None,
    case: Annotated[Names, _option(_WHAT, "Only these cases.", "ID")] = None,
    dtype: Annotated[Names, _option(_WHAT, "Only these dtypes.", "D")] = None,
    check: Annotated[Names, _option(_WHAT, "Only these checks, such as output, grad or error.", "C")] = None,
    specs: Annotated[Names, _option(_WHAT, "More spec files or folders.", "PATH")] = None,
    seed: Annotated[int, _option(_WHAT, "Decides the data of every case.", "N")] = 0,
    effort: Annotated[str, _option(_WHAT, "quick, standard or deep.", "LEVEL")] = "standard",
    shard: Annotated[str | None, _option(_WHAT, "Only part I of N, counting from 1.", "I/N")] = None,
    workers: Annotated[str, _option(_HOW, "Local worker processes, or auto.", "WORKERS", "-n")] = "0",
    tx: Annotated[Names, _option(_HOW, "A pytest-xdist worker, such as ssh=host.", "SPEC")] = None,
    timeout: Annotated[float, _option(_HOW, "The limit for one case.", "SECONDS")] = DEFAULT_TIMEOUT,
    resume: Annotated[bool, _option(_HOW, "Run only what the --json file lacks.", None, "--resume")] = False,
    in_process: Annotated[
        bool, _option(_HOW, "No child process and no time limit: for debuggers.", None, "--in-process")
    ] = False,
    pdb: Annotated[bool, _option(_HOW, "Open pdb in each kernel that fails.", None, "--pdb")] = False,
    waivers: Annotated[Names, _option(_GATE, "Files of known failures.", "FILE")] = None,
    strict_waivers: Annotated[
        bool, _option(_GATE, "Fail on a stale waiver.", None, "--strict-waivers")
    ] = False,
    require: Annotated[
        Names, _option(_GATE, "Fail if these are unsupported: OP, OP/DTYPE or OP/DTYPE/CHECK.", "GLOB")
    ] = None,
    label: Annotated[str | None, _option(_OUTPUT, "Names this run in merged reports.", "TEXT")] = None,
    json: Annotated[Path | None, _option(_OUTPUT, "Write every result, as it comes.", "FILE")] = None,
    junit: Annotated[Path | None, _option(_OUTPUT, "Write JUnit XML.", "FILE")] = None,
) -> None:
    """Check backends against the specs. Options that select may be repeated."""
    settings = Settings(
        backends=tuple(backend or ["numpy"]),
        ops=tuple(op or ()),
        cases=tuple(case or ()),
        dtypes=tuple(dtype or ()),
        checks=tuple(check or ()),
        specs=tuple(specs or ()),
        seed=seed,
        effort=effort,
        timeout=timeout,
        in_process=in_process or pdb,
    )
    pool, part = worker_specs(workers, tx or ()), None if shard is None else parse_shard(shard)
    if not timeout > 0:
        raise UsageError(f"--timeout takes a positive number of seconds, not {timeout:g}")
    if pool and settings.in_process:
        raise UsageError("--in-process and --pdb run in this process, so they cannot go with -n or --tx")
    if resume and not json:
        raise UsageError("--resume needs --json FILE, the file of the run to finish")
    known_failures = Waivers(waivers or ())
    check_outputs([json, junit], [*settings.backends, *settings.specs, *(waivers or ())])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # How CI systems cancel a job.
    if settings.in_process:
        faulthandler.enable(2)  # A crash now ends the run, so let it say where.

    with Runner(settings) as runner:
        if not runner.units:
            raise UsageError("nothing to check: no case has all of the ops, ids and dtypes selected")
        job, record = Job(runner, known_failures), new_record(runner)
        record.label, record.strict_waivers = label, strict_waivers
        record.require = requirements(runner, require or ())
        record.shard, units = take_shard(job, part) if part else (None, runner.units)
        record.results = finished_results(json, record) if resume and json else []
        session = Session(job, record, units, json)
        pool = pool[: worker_limit(target.coverage for target in runner.targets)][: len(units)]
        was_interrupted = _carry_out(session, pool if tx or len(pool) > 1 else [], pdb)
        complaints = _complaints(session, was_interrupted)
        if junit:
            from optest._report.junit import junit_xml

            write_file(junit, [junit_xml(by_column([record]), complaints)])
        _show(record, None if was_interrupted or pdb else runner, complaints)
    raise typer.Exit(exit_status(record.results, complaints))


def _carry_out(session: Session, pool: list[str], debug: bool) -> bool:
    """Returns whether the run was interrupted."""
    if debug:
        from optest._run.debugging import debug_failures

        session.watch = partial(debug_failures, session.job.runner)
    was_interrupted = False
    try:
        with nullcontext() if debug else progress_bar(session):
            session.run(pool)
    except KeyboardInterrupt:
        was_interrupted = True
    session.record.waivers = waiver_uses(session.job, session.record.results)
    session.save()
    return was_interrupted


def _complaints(session: Session, was_interrupted: bool) -> list[Complaint]:
    if session.record.complete:
        elsewhere = [unit for unit in session.job.runner.units if unit not in session.results]
        return complaints_of(session.job, session.record, elsewhere)
    cause = "interrupted" if was_interrupted else "workers were lost"
    left = f"{len(session.unfinished)} of {len(session.results)} pairs of op and dtype are unfinished"
    advice = "; add --resume to run the rest" if session.path else ""
    return [Complaint(f"incomplete, {cause}: {left}{advice}", _INTERRUPTED if was_interrupted else 2)]


def _show(record: Record, runner: Runner | None, complaints: list[Complaint]) -> None:
    console = make_console()
    show_results(record.results, runner, console)
    if record.shard:
        console.print(f"shard {record.shard}" + ("" if record.results else " is empty"))
    for text, status in complaints:
        make_console(stderr=status > 1).print(printable(text), style="bold red" if status else "yellow")
