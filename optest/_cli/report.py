"""`optest report`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from optest._report.junit import junit_xml
from optest._report.markdown import markdown as summary
from optest._report.matrix import SEVERITY, columns_of
from optest._report.merging import as_one, merge, result_files
from optest._report.terminal import make_console, show_results
from optest._report.text import printable
from optest._run.output import check_outputs, write_file
from optest._run.record import by_column
from optest._run.storage import write_record


def command(
    files: Annotated[list[Path], typer.Argument(help="Files of optest run --json, or folders of them.")],
    html: Annotated[Path | None, typer.Option(help="Write one self-contained page.", metavar="FILE")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Write a job summary.", metavar="FILE")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML.", metavar="FILE")] = None,
    json: Annotated[Path | None, typer.Option(help="Write the merged results.", metavar="FILE")] = None,
) -> None:
    """Merge shards and labelled runs, and show them. Exits 1 if they do not make whole runs."""
    gc.disable()  # Results hold no cycles, and searching a million of them again and again is slow.
    check_outputs([html, markdown, junit, json], result_files(files))
    records, complaints = merge(files)
    if json:
        write_record(json, as_one(records))
    if junit:
        write_file(junit, [junit_xml(by_column(records), complaints)])
    console = make_console()
    if html or markdown or junit or json:
        columns = columns_of(records)
        if markdown:
            write_file(markdown, [summary(columns, complaints)])
        if html:
            from optest._report.page import page

            write_file(html, [page(records, columns, complaints)])
        for column in columns:
            counts = column.counts
            tally = ", ".join(f"{counts[status]:,} {status}" for status in SEVERITY if counts[status])
            console.print(printable(f"{column.title}: {tally}"))
    else:
        for title, results in by_column(records).items():
            for result in results:
                result.backend = title
        show_results([result for record in records for result in record.results], None, console)
    for text, status in complaints:
        console.print(printable(text), style="bold red" if status else "yellow")
    raise typer.Exit(int(any(complaint.exit_status for complaint in complaints)))
