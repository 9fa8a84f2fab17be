"""`optest new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from optest._base.errors import UsageError, unknown

_KINDS = ("op", "backend")


def command(
    kind: Annotated[str, typer.Argument(help="op or backend.")],
    name: Annotated[str, typer.Argument(help="What to call it.")],
    folder: Annotated[Path, typer.Option(help="Where to write the files.")] = Path(),
    source: Annotated[
        str | None,
        typer.Option(
            "--from", help="Start an op from the first optest.assert_matches in this script or test."
        ),
    ] = None,
) -> None:
    """Write small working files for an op or a backend of your own."""
    from optest._spec.catalogue import Catalogue
    from optest._tools.authoring import starters

    if kind not in _KINDS:
        raise UsageError(unknown("kind", kind, _KINDS))
    if source is None:
        files = starters.op_files(name) if kind == "op" else starters.backend_files(name)
    elif kind == "op":
        from optest._tools.calls import capture, starter

        files = starter.op_files(name, capture.captured(source), folder)
    else:
        raise UsageError("--from goes with `optest new op`, which writes a backend too")
    paths = starters.write_new(folder, files)
    for path in paths:
        print(f"wrote {path}")
    if kind == "op" and name in Catalogue().names:
        print(f"This spec shadows the built-in {name}. To add cases to that one, use `extends: {name}`.")
    print(f"next: {shlex.join(['optest', 'run', '--backend', str(paths[-1])])}")
