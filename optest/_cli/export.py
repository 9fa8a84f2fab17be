"""`optest export`."""

import shlex
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from optest._base.errors import UsageError
from optest._base.files import failing_as_usage
from optest._base.text import counted, is_glob, repeated
from optest._base.version import __version__
from optest._cases.domain import stated_domain, with_dtypes
from optest._cases.generated import GeneratedCase
from optest._cases.ids import parse_id
from optest._cases.manifest import Manifest
from optest._cli import _options as options
from optest._cli._options import what
from optest._engine.named_cases import can_match, unmatched
from optest._engine.run import Run
from optest._engine.schedule import Unit
from optest._engine.settings import Settings
from optest._tools.export import export


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    op: Annotated[list[str], what("Export these ops.", "GLOB")] = [],
    case: Annotated[list[str], what("Export these ids or globs, whatever their size.", "GLOB")] = [],
    dtype: options.Dtypes = [],
    where: Annotated[str | None, what("Plan only calls that meet this condition.", "CONDITION")] = None,
    specs: options.Specs = [],
    seed: options.Seed = 0,
    effort: options.Effort = "quick",
    max_elements: Annotated[
        int, typer.Option(help="Leave out cases with a larger input.", metavar="N", min=0)
    ] = 1 << 20,
    forward_only: Annotated[bool, what("Ask for no gradients.", None, "--forward-only")] = False,
) -> None:
    """Write cases as safetensors files with a JSON manifest, for kernels that are not in Python."""
    if not (op or case):
        raise UsageError("say what to export, with --op GLOB or --case ID; --op '*' is every op")
    with failing_as_usage(folder):
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty: old outputs in it would be taken for new ones")
    with Run(Settings([], op, dtypes=dtype, specs=specs, seed=seed, effort=effort)) as run:
        named = [one for text in case for one in _named(run, text, where)]
        planned = [one for unit in run.units for one in _planned(run, unit, where)] if op else []
    planned = [one for one in planned if not one.recipe.is_error]  # A file cannot show a refusal.
    if refused := [one.id for one in named if one.recipe.is_error]:
        raise UsageError(f"{refused[0]} is an error case, and those are not exported")
    small = [one for one in planned if one.recipe.elements <= max_elements]
    if not (chosen := {one.id: one for one in [*named, *small]}):
        raise UsageError("nothing to export: no case has the ops, dtypes and size selected")
    manifest = Manifest(optest=__version__, seed=seed, effort=effort, specs=specs)
    export(folder, chosen.values(), manifest, with_gradients=not forward_only)
    size = sum(file.stat().st_size for file in folder.rglob("*.*"))
    print(f"wrote {counted(len(chosen), 'case')} to {folder} ({size / 1e6:.1f} MB)")
    if left_out := len(planned) - len(small):
        print(f"left out {left_out:,} with more than {max_elements:,} elements: see --max-elements")
    specs_used = dict.fromkeys(one.spec for one in chosen.values() if one.has_gradient and not forward_only)
    if ops := [spec.op for spec in specs_used if spec.canonical]:
        print(
            f"left out the gradients of {', '.join(ops)}: their cotangents depend on your program's outputs"
        )
    words = ["optest", "verify", str(folder), *repeated("--specs", specs)]
    print(f"after your program has run: {shlex.join(words)}")


def _named(run: Run, text: str, where: str | None) -> list[GeneratedCase]:
    if not is_glob(text):
        return [parse_id(run.catalogue, text, run.settings.seed)]
    units = (unit for unit in run.units if can_match(text, unit.op))
    planned = (one for unit in units for one in _planned(run, unit, where) if not one.recipe.is_error)
    if not (found := [one for one in planned if fnmatchcase(one.id, text.strip())]):
        raise unmatched(text)
    return found


def _planned(run: Run, unit: Unit, where: str | None) -> list[GeneratedCase]:
    try:
        spec = run.catalogue[unit.op]
        domain = with_dtypes(spec, run.settings.dtypes, stated_domain(spec, where, {}))
    except ValueError as error:
        raise UsageError(f"{unit.op}: {error}") from None
    return run.cases(unit, domains=[domain])
