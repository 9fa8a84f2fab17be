"""`optest export`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from optest import __version__
from optest._errors import SpecFault, UsageError
from optest._report.text import printable
from optest._run.output import failing_as_usage
from optest._spec.catalogue import Catalogue
from optest._vectors import exporting
from optest._vectors.manifest import Manifest, write_manifest

Names = list[str] | None


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    op: Annotated[Names, typer.Option(help="Export these ops.", metavar="GLOB")] = None,
    case: Annotated[
        Names, typer.Option(help="Export these cases, whatever their size.", metavar="ID")
    ] = None,
    dtype: Annotated[Names, typer.Option(help="Only these dtypes of the ops.", metavar="D")] = None,
    specs: Annotated[Names, typer.Option(help="More spec files or folders.", metavar="PATH")] = None,
    seed: Annotated[int, typer.Option(help="Decides the data of every case.", metavar="N")] = 0,
    effort: Annotated[str, typer.Option(help="quick, standard or deep.", metavar="LEVEL")] = "quick",
    max_elements: Annotated[
        int, typer.Option(help="Leave out cases with a larger input.", metavar="N", min=0)
    ] = 1 << 20,
    forward_only: Annotated[bool, typer.Option("--forward-only", help="Ask for no gradients.")] = False,
) -> None:
    """Write cases as safetensors files with a JSON manifest, for kernels that are not in Python."""
    if not (op or case):
        raise UsageError("say what to export, with --op GLOB or --case ID; --op '*' is every op")
    with failing_as_usage(folder):
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty: old outputs in it would be taken for new ones")
    catalogue = Catalogue(specs or ())
    planned = exporting.planned(catalogue, op or (), dtype or (), effort, seed)
    small = [(recipe, own) for recipe, own in planned if recipe.elements <= max_elements]
    chosen = {
        recipe.id(own): (recipe, own) for recipe, own in [*exporting.named(catalogue, case or ()), *small]
    }
    if not chosen:
        raise UsageError("nothing to export: no case has the ops, dtypes and size selected")
    manifest = Manifest(optest=__version__, seed=seed, effort=effort, specs=specs or [])
    _write(folder, list(chosen.values()), manifest, with_gradients=not forward_only)
    size = sum(file.stat().st_size for file in folder.rglob("*.*"))
    print(f"wrote {len(chosen):,} case{'s' * (len(chosen) != 1)} to {folder} ({size / 1e6:.1f} MB)")
    if left_out := len(planned) - len(small):
        print(f"left out {left_out:,} with more than {max_elements:,} elements: see --max-elements")
    options = [word for path in specs or () for word in ("--specs", path)]
    print(f"after your program has run: {shlex.join(['optest', 'verify', str(folder), *options])}")


def _write(folder: Path, chosen: list[exporting.Chosen], manifest: Manifest, with_gradients: bool) -> None:
    counts: Counter[str] = Counter()
    with failing_as_usage(folder), np.errstate(all="ignore"):
        folder.mkdir(parents=True, exist_ok=True)
        for recipe, dtype in chosen:
            stem = f"{recipe.spec.op}-{dtype}"
            counts[stem] += 1
            home = folder / f"{stem}-{counts[stem]:03}"
            try:
                manifest.cases.append(
                    exporting.export_case(home, recipe, dtype, manifest.seed, with_gradients)
                )
            except SpecFault as fault:
                raise UsageError(printable(f"{fault}\n  in the case {recipe.id(dtype)}")) from None
        write_manifest(folder, manifest)  # Last, so that verify refuses an export that did not finish.
