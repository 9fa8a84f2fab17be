"""`optest waive`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from optest._errors import UsageError
from optest._report.drafting import draft
from optest._report.merging import merge
from optest._run.output import check_outputs, write_file


def command(
    files: Annotated[list[Path], typer.Argument(help="Files of optest run --json, or folders of them.")],
    reason: Annotated[str | None, typer.Option(help="One reason for every entry.", metavar="TEXT")] = None,
    output: Annotated[
        Path | None, typer.Option(help="A new file, in place of stdout.", metavar="FILE")
    ] = None,
) -> None:
    """Draft narrow waivers for a run's failures. The draft is refused until every reason is filled in."""
    if output and output.is_file():
        raise UsageError(f"{output} exists, and may hold reasons: name a new file, or append with >>")
    check_outputs([output])
    entries = draft((result for record in merge(files)[0] for result in record.results), reason)
    text = "".join(f"\n{entry}" for entry in entries)  # A blank line first suits appending.
    if output:
        write_file(output, [text.lstrip()])
    else:
        print(text, end="")
    advice = ": fill in each reason" if entries and not reason else ""
    print(f"{len(entries)} waiver{'s' * (len(entries) != 1)} drafted{advice}", file=sys.stderr)
