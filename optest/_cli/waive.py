"""`optest waive`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from optest._base.errors import UsageError
from optest._base.files import check_outputs, write_file
from optest._base.text import counted
from optest._cli import _options as options
from optest._results.drafts import draft
from optest._results.merge import merge


def command(
    files: options.ResultFiles,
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
    print(f"{counted(len(entries), 'waiver')} drafted{advice}", file=sys.stderr)
