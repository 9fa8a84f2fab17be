"""`optest lint`."""

from typing import Annotated

import typer

from optest._base.errors import UsageError
from optest._base.text import counted, printable
from optest._cli import _options as options
from optest._cli._options import what
from optest._results.verdict import NO_VERDICT, Problem, verdict_of
from optest._spec.catalogue import Catalogue
from optest._tools.authoring.lint import lint


def command(
    paths: Annotated[
        list[str], typer.Argument(help="Spec files or folders. With none, the built-in specs.")
    ] = [],
    op: options.Ops = [],
    specs: Annotated[list[str], what("The same as PATHS.", "PATH")] = [],
) -> None:
    """Find what would make a spec useless. Exits 2 for a fault, 1 for something left unchecked."""
    catalogue = Catalogue([*paths, *specs])
    names = catalogue.matching(op) if op else sorted(catalogue.own) or catalogue.names
    problems = []
    for name in names:
        try:
            found = lint(catalogue[name])
        except UsageError as error:
            found = [Problem(str(error), NO_VERDICT)]
        for problem in found:
            print(printable(problem.text), flush=True)
        problems += found
    tally = counted(len(problems), "problem") if problems else "no problems"
    print(f"{counted(len(names), 'spec')}, {tally}")
    raise typer.Exit(verdict_of([], problems).exit_status)
