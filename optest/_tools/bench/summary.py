"""A benchmark's figures, as a table and as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from optest._base.files import Kind
from optest._base.result import FAULTS
from optest._base.text import counted, printable
from optest._tools.bench.measurement import Measurement, geometric_means

FORMAT = 1
BENCH = Kind("a file of optest bench", (rb"\A\s*\{", rb'"format"\s*:', rb'"geometric_means"\s*:'))
_UNFOLDED = 1000  # Columns: in a log, a row stays one line.
_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "us"))


def as_json(measurements: Sequence[Measurement], **header: Any) -> str:
    document = {"format": FORMAT, **header, "geometric_means": geometric_means(measurements)}
    return json.dumps(document | {"results": list(map(_entry, measurements))}, indent=1) + "\n"


def _entry(measurement: Measurement) -> dict[str, Any]:
    figures = asdict(measurement)
    result = figures.pop("result")
    return {key: result[key] for key in ("backend", "op", "case", "dtype", "status", "message")} | figures


def show(console: Console, measurements: Sequence[Measurement], baseline: str, threads: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in ("case", "direction", "backend"):
        table.add_column(title, overflow="fold")
    for title in ("median", "spread", "GB/s", "ratio"):
        table.add_column(title, justify="right", no_wrap=True)
    for case, rows in groupby(measurements, lambda each: each.result.case):
        for position, row in enumerate(rows):
            cells = ["" if position else case, row.direction, row.result.backend, *_figures(row)]
            table.add_row(*(Text(printable(cell)) for cell in cells))
    if not console.is_terminal:
        console.width = _UNFOLDED
    console.print(table)
    console.print(f"\n{counted(threads, 'thread')}. Spread is the interquartile range.")
    for backend, mean in geometric_means(measurements).items():
        if backend != baseline:
            summary = f"{mean['ratio']:.2f} times as fast as {baseline} (geometric mean of {mean['count']})"
            console.print(printable(f"{backend}: {summary}"), style="bold")
    for row in measurements:
        if (result := row.result).status in (*FAULTS, "inconclusive"):
            title = f"\n{result.status}: {result.backend} {result.case} {row.direction}"
            console.print(printable(title), style="bold red")
            console.print(printable(result.message or ""))


def _figures(row: Measurement) -> list[str]:
    if row.median_seconds is None:
        return [row.result.status]
    size, unit = next((each for each in _UNITS if row.median_seconds >= each[0]), _UNITS[-1])
    ratio = f"{row.ratio:.2f}" if row.ratio else ""
    median = f"{row.median_seconds / size:.2f} {unit}"
    return [median, f"{row.spread:.0%}", f"{row.gigabytes_per_second:.1f}", ratio]
