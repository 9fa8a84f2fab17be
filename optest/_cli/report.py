"""`optest report`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from optest._base.files import check_outputs, write_file
from optest._base.text import printable
from optest._cli import _options as options
from optest._cli._options import output
from optest._report.junit import junit_xml
from optest._report.markdown import markdown_summary
from optest._report.matrix import Column
from optest._report.terminal import show_problems, show_results
from optest._results.findings import find
from optest._results.merge import as_one, merge, result_files
from optest._results.record import by_column
from optest._results.storage import write_record
from optest._results.verdict import verdict_of


def command(
    files: options.ResultFiles,
    html: Annotated[Path | None, output("Write one self-contained page.")] = None,
    markdown: Annotated[Path | None, output("Write a job summary.")] = None,
    junit: options.Junit = None,
    json: Annotated[Path | None, output("Write the merged results.")] = None,
) -> None:
    """Merge shards and labelled runs, and show them. Exits as one run of them all would."""
    gc.disable()  # Results hold no cycles, and searching a million of them again and again is slow.
    check_outputs([html, markdown, junit, json], result_files(files))
    records, problems = merge(files)
    results = [result for record in records for result in record.results]
    verdict = verdict_of(results, problems)
    if json:
        write_record(json, as_one(records))
    if junit:
        write_file(junit, [junit_xml(records, verdict)])
    if html or markdown or junit or json:
        columns = [Column(title, own) for title, own in by_column(records).items()]
        if markdown:
            write_file(markdown, [markdown_summary(columns, verdict)])
        if html:
            from optest._report.page import page

            write_file(html, [page(records, columns, verdict)])
        for column in columns:
            print(printable(f"{column.title}: {column.verdict.tally}"))
    else:
        for title, own in by_column(records).items():
            for result in own:
                result.backend = title
        show_results(results, find(results))
    show_problems(verdict)
    raise typer.Exit(verdict.exit_status)
