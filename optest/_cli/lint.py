"""`optest lint`."""

from typing import Annotated

import typer

from optest._errors import UsageError
from optest._report.text import printable


def command(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Spec files or folders. With none, the built-in specs.")
    ] = None,
    op: Annotated[list[str] | None, typer.Option(help="Only these ops, by glob.")] = None,
    specs: Annotated[list[str] | None, typer.Option(help="The same as PATHS.")] = None,
) -> None:
    """Find what would make a spec useless. Exits 2 for a fault, 1 for something left unchecked."""
    from optest._authoring.linting import Complaint, lint
    from optest._spec.catalogue import Catalogue

    catalogue = Catalogue([*(paths or ()), *(specs or ())])
    names = catalogue.matching(op) if op else sorted(catalogue.own) or catalogue.names
    complaints = []
    for name in names:
        try:
            found = lint(catalogue[name])
        except UsageError as error:
            found = [Complaint(str(error), True)]
        for complaint in found:
            print(printable(complaint.text), flush=True)
        complaints += found
    problems = f"{len(complaints) or 'no'} problem{'s' * (len(complaints) != 1)}"
    print(f"{len(names)} spec{'s' * (len(names) != 1)}, {problems}")
    raise typer.Exit(2 if any(complaint.is_fault for complaint in complaints) else int(bool(complaints)))
