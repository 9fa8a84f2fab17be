"""`optest waive`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from optest._base.errors import UsageError
from optest._base.files import Kind, check_outputs, write_file
from optest._base.text import counted
from optest._cli import _options as options
from optest._cli._outputs import print_file
from optest._results.drafts import draft
from optest._results.merge import merge
from optest._results.waiver_files import LIMITS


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
    check_outputs([(output, Kind("new", ()))])
    entries = draft(merge(files)[0], reason)
    text = "".join(f"\n{entry}" for entry in entries)  # A blank line first suits appending.
    if len(text.encode()) > LIMITS.size:
        advice = "draft for fewer ops at a time, and give --waivers each file"
        raise UsageError(f"the draft is past the limit of {LIMITS.size:,} bytes for a waiver file: {advice}")
    if output:
        write_file(output, [text.lstrip()])
    else:
        print_file(text)
    advice = ": fill in each reason" if entries and not reason else ""
    print(f"{counted(len(entries), 'waiver')} drafted{advice}", file=sys.stderr)
