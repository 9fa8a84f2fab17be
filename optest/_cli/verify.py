"""`optest verify`."""

import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from optest._backend.options import Options
from optest._base.dtypes import dtype_name
from optest._base.errors import UsageError, unknown
from optest._base.files import write_file
from optest._base.result import FAULTS
from optest._base.text import printable, repeated
from optest._cases.manifest import MANIFEST, Entry, Manifest, read_manifest
from optest._cases.stored import StoredCase
from optest._cli import _options as options
from optest._cli._options import output, what
from optest._cli._outputs import results_file, view, writing
from optest._engine.evaluation import Recording, evaluate
from optest._engine.settings import chosen_checks
from optest._report.junit import JUNIT, junit_xml
from optest._report.terminal import show_problems, show_results
from optest._results.findings import find
from optest._results.problems import problems_of
from optest._results.record import Record, describe_environment
from optest._results.storage import RESULTS, write_record
from optest._results.verdict import WARNING, Problem, verdict_of
from optest._results.waivers import Waivers
from optest._spec.catalogue import Catalogue
from optest._tools.verify import CHECKS, written_reply


def command(
    folder: Annotated[Path, typer.Argument(help="An export, with your program's outputs in it.")],
    op: options.Ops = [],
    case: options.Cases = [],
    dtype: options.Dtypes = [],
    check: options.Checks = [],
    specs: Annotated[list[str], what("The specs that export was given.", "PATH")] = [],
    precision: Annotated[
        list[str], what("Lower arithmetic used on purpose, as in float32=tf32.", "D=USED")
    ] = [],
    accumulate: Annotated[
        list[str], what("The narrow dtype of its sums, as in float16=float16.", "D=USED")
    ] = [],
    normwise: Annotated[bool, what("Judge errors against the size of a row or tile.")] = False,
    waivers: options.WaiverFiles = [],
    name: Annotated[str, output("The backend's name in reports.", "TEXT")] = "external",
    label: options.Label = None,
    json: options.Json = None,
    junit: options.Junit = None,
) -> None:
    """Judge the outputs and gradients that another program wrote for exported cases."""
    blank = Record(seed=0, effort="", label=label, selection={"backends": [name]})
    files = [results_file(json, RESULTS, blank), view(junit, JUNIT, partial(junit_xml, []))]
    with writing(files, [folder / MANIFEST, *specs, *waivers]):
        manifest = read_manifest(folder)
        environment = describe_environment([(name, {"exported by": f"optest {manifest.optest}"})])
        known_failures = Waivers(waivers).within(manifest.effort, environment["backends"])
        cases = _stored_cases(folder, manifest, _selected(manifest, op, case, dtype), Catalogue(specs))
        declared = {
            "precision": _by_dtype("precision", precision),
            "accumulate": _by_dtype("accumulate", accumulate),
        }
        arithmetic = Options().updated(declared | {"normwise": normwise}).arithmetic
        checks, program = chosen_checks(check, CHECKS), Recording(name, written_reply, arithmetic)
        rerun = ["optest", "verify", str(folder), *repeated("--specs", specs)]
        rerun += [*repeated("--precision", precision), *repeated("--accumulate", accumulate)]
        rerun += ["--normwise"] if normwise else []
        record = Record(seed=manifest.seed, effort=manifest.effort, environment=environment, label=label)
        record.op_globs = {glob: sorted({e.op for e in _selected(manifest, [glob], [], [])}) for glob in op}
        for stored in cases:
            for result in evaluate([stored], [program], checks, known_failures.skipped):
                if result.status in FAULTS:
                    result.message = f"{result.message}\nfiles  {stored.folder}"
                    result.repro = shlex.join([*rerun, "--case", result.case, "--check", result.check])
                record.results.append(known_failures.applied(result))
        # An export need not hold a whole plan, so a draft of waivers may go by these cases alone.
        record.selection = {"cases": sorted({result.case for result in record.results})}
        record.complete = all(result.status != "not_run" for result in record.results)
        record.problems = problems_of(record)
        if not record.complete:
            record.problems.append(
                Problem("--op, --dtype and --check select what your program covers", WARNING)
            )
        verdict = verdict_of(record.results, record.problems)
        if json:
            write_record(json, record)
        if junit:
            write_file(junit, [junit_xml([record], verdict)])
    show_results(record.results, find(record.results))
    show_problems(verdict)
    raise typer.Exit(verdict.exit_status)


def _selected(manifest: Manifest, ops: list[str], ids: list[str], dtypes: list[str]) -> list[Entry]:
    entries = manifest.cases
    for key, globs in (("op", ops), ("id", ids), ("dtype", list(map(dtype_name, dtypes)))):
        present = {getattr(entry, key) for entry in manifest.cases}
        for glob in globs:
            if not any(fnmatchcase(word, glob) for word in present):
                raise UsageError(printable(f"not in the export: {unknown(key, glob, present)}"))
        entries = [e for e in entries if any(fnmatchcase(getattr(e, key), glob) for glob in globs or "*")]
    return entries


def _stored_cases(
    folder: Path, manifest: Manifest, entries: list[Entry], catalogue: Catalogue
) -> Iterator[StoredCase]:
    for entry in entries:
        if not (spec := catalogue.find(entry.op)):
            given = shlex.join(repeated("--specs", manifest.specs)) or "none"
            raise UsageError(printable(f"no spec for the op {entry.op}: export was given {given}"))
        yield StoredCase(folder, entry, spec, manifest.seed)


def _by_dtype(option: str, pairs: list[str]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        example = "float32=tf32" if option == "precision" else "float16=float16"
        raise UsageError(f"--{option} takes a dtype and what stands in for it, as in {example}")
    return dict(pair.split("=", 1) for pair in pairs)
