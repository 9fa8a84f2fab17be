"""`optest report`."""

import gc
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from optest._base.files import write_file
from optest._base.text import printable
from optest._cli import _options as options
from optest._cli._options import output
from optest._cli._outputs import results_file, view, writing
from optest._report.junit import JUNIT, junit_xml
from optest._report.markdown import SUMMARY, markdown_summary
from optest._report.matrix import columns_of
from optest._report.page import PAGE, page
from optest._report.terminal import show_problems, show_results
from optest._results.merge import as_one, checked_files, files_under, merge_files
from optest._results.record import Record, by_column, findings_by_column
from optest._results.storage import MERGED, write_record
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
    outputs = [
        view(html, PAGE, partial(page, [], [])),
        view(markdown, SUMMARY, partial(markdown_summary, [])),
        view(junit, JUNIT, partial(junit_xml, [])),
        results_file(json, MERGED, Record(seed=0, effort="", merged=True)),
    ]
    found = {path: files_under(path) for path in files}  # Before any output can land among them.
    with writing(outputs, chain(*found.values())):
        records, problems = merge_files(checked_files(found))
        results = [result for record in records for result in record.results]
        verdict = verdict_of(results, problems)
        wants_files = any(output.path for output in outputs)
        columns = columns_of(records) if wants_files else []
        if json:
            write_record(json, as_one(records, problems))
        if junit:
            write_file(junit, [junit_xml(records, verdict)])
        if markdown:
            write_file(markdown, [markdown_summary(columns, verdict)])
        if html:
            write_file(html, [page(records, columns, verdict)])
    if wants_files:
        for column in columns:
            print(printable(f"{column.title}: {column.summary}"))
    else:
        findings = findings_by_column(records)
        for title, own in by_column(records).items():
            for result in [*own, *(finding.example for finding in findings[title])]:
                result.backend = title
        show_results(results, [finding for own in findings.values() for finding in own])
    show_problems(verdict)
    raise typer.Exit(verdict.exit_status)
