"""`optest verify`."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from optest._backend.options import Options
from optest._dtypes import dtype_name
from optest._errors import UsageError, unknown
from optest._oracle.arithmetic import Precision
from optest._report.terminal import make_console, show_results
from optest._report.text import printable
from optest._result import FAILURES, Result
from optest._run.outcome import Complaint, checked_groups, exit_status, idle_backends
from optest._run.output import check_outputs, write_file
from optest._run.record import Record, by_column, describe_environment
from optest._run.storage import write_record
from optest._run.waivers import Waivers
from optest._spec.catalogue import Catalogue
from optest._vectors.manifest import MANIFEST, Entry, Manifest, read_manifest
from optest._vectors.verifying import StoredCase, checks_of

Names = list[str] | None
_CHECKS = ("output", "grad")


def command(
    folder: Annotated[Path, typer.Argument(help="An export, with your program's outputs in it.")],
    op: Annotated[Names, typer.Option(help="Only these ops.", metavar="GLOB")] = None,
    case: Annotated[Names, typer.Option(help="Only these cases.", metavar="ID")] = None,
    dtype: Annotated[Names, typer.Option(help="Only these dtypes.", metavar="D")] = None,
    check: Annotated[Names, typer.Option(help="Only output, or only grad.", metavar="C")] = None,
    specs: Annotated[Names, typer.Option(help="The specs that export was given.", metavar="PATH")] = None,
    precision: Annotated[
        Names, typer.Option(help="Lower arithmetic used on purpose, as in float32=tf32.", metavar="D=USED")
    ] = None,
    waivers: Annotated[Names, typer.Option(help="Files of known failures.", metavar="FILE")] = None,
    name: Annotated[str, typer.Option(help="The backend's name in reports.", metavar="TEXT")] = "external",
    label: Annotated[
        str | None, typer.Option(help="Names this run in merged reports.", metavar="TEXT")
    ] = None,
    json: Annotated[Path | None, typer.Option(help="Write every result.", metavar="FILE")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML.", metavar="FILE")] = None,
) -> None:
    """Judge the outputs and gradients that another program wrote for exported cases."""
    manifest, known_failures = read_manifest(folder), Waivers(waivers or ())
    check_outputs([json, junit], [folder / MANIFEST, *(specs or ()), *(waivers or ())])
    entries = _selected(manifest, op or [], case or [], dtype or [])
    for stranger in set(check or ()).difference(_CHECKS):
        raise UsageError(unknown("check", stranger, _CHECKS))
    judge = _Judge(folder, manifest, name, specs or [], precision or [], known_failures)
    results = [result for entry in entries for result in judge.results(entry, check or _CHECKS)]
    environment = describe_environment([(name, {"exported by": f"optest {manifest.optest}"})])
    record = Record(
        seed=manifest.seed, effort=manifest.effort, environment=environment, label=label, results=results
    )
    record.complete = all(result.status != "not_run" for result in results)
    complaints = list(_complaints(name, results))
    if json:
        write_record(json, record)
    if junit:
        from optest._report.junit import junit_xml

        write_file(junit, [junit_xml(by_column([record]), complaints)])
    show_results(results)
    for complaint in complaints:
        make_console(stderr=True).print(printable(complaint.text), style="bold red")
    raise typer.Exit(exit_status(results, complaints))


class _Judge:
    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        name: str,
        specs: list[str],
        lowered: list[str],
        waivers: Waivers,
    ) -> None:
        self.folder, self.manifest, self.name, self.waivers = folder, manifest, name, waivers
        self.catalogue, self.precision = Catalogue(specs), _precision(lowered)
        options = [*(("--specs", path) for path in specs), *(("--precision", pair) for pair in lowered)]
        self.command = ["optest", "verify", str(folder), *(word for option in options for word in option)]

    def results(self, entry: Entry, checks: Sequence[str]) -> Iterator[Result]:
        if not (spec := self.catalogue.find(entry.op)):
            given = shlex.join(word for path in self.manifest.specs for word in ("--specs", path))
            raise UsageError(printable(f"no spec for the op {entry.op}: export was given {given or 'none'}"))
        stored = StoredCase(self.folder, entry, spec, self.manifest.seed, self.precision)
        for check in (check for check in checks_of(entry) if check in checks):
            key = self.name, entry.op, entry.id, entry.dtype, check
            if skipped := self.waivers.skipped(Result(*key, "not_run", entry.properties)):
                yield skipped
                continue
            result = Result(*key, properties=entry.properties, **asdict(stored.verdict(check)))
            result.relaxed = [
                f"precision={used}" for dtype, used in self.precision if dtype == entry.dtype
            ] or None
            if result.status in (*FAILURES, "error"):
                result.message = f"{result.message}\nfiles  {stored.folder}"
                result.repro = shlex.join([*self.command, "--case", entry.id, "--check", check])
            yield self.waivers.applied(result)


def _selected(manifest: Manifest, ops: list[str], ids: list[str], dtypes: list[str]) -> list[Entry]:
    entries = manifest.cases
    for key, globs in (("op", ops), ("id", ids), ("dtype", list(map(dtype_name, dtypes)))):
        present = {getattr(entry, key) for entry in manifest.cases}
        for glob in globs:
            if not any(fnmatchcase(word, glob) for word in present):
                raise UsageError(printable(f"not in the export: {unknown(key, glob, present)}"))
        entries = [e for e in entries if any(fnmatchcase(getattr(e, key), glob) for glob in globs or "*")]
    return entries


def _precision(pairs: list[str]) -> Precision:
    if not all("=" in pair for pair in pairs):
        raise UsageError("--precision takes a dtype and what stands in for it, as in float32=tf32")
    return tuple(
        Options().updated({"precision": dict(pair.split("=", 1) for pair in pairs)}).precision.items()
    )


def _complaints(name: str, results: list[Result]) -> Iterator[Complaint]:
    yield from idle_backends([name], checked_groups(results))
    if missing := [result for result in results if result.status == "not_run"]:
        count = f"{len(missing):,} of {len(results):,} checks found nothing to judge"
        advice = "--op, --dtype and --check select what your program covers"
        yield Complaint(f"incomplete: {count}, the first in {missing[0].case}; {advice}", 1)
