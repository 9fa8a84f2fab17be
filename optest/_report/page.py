"""The HTML page. It holds cells and findings rather than results, so its size hardly grows with theirs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optest._base.dtypes import in_dtype_order, short_name
from optest._base.files import Kind
from optest._base.result import FAULTS, SEVERITY
from optest._base.text import printable
from optest._report.matrix import Column, Tally
from optest._results.findings import Finding
from optest._results.record import Record
from optest._results.verdict import Verdict

PAGE = Kind("a page that optest report wrote", (rb"\A<!doctype html>", rb"<title>optest report</title>"))
_MOST_CASES, _MOST_NOTES, _MOST_MESSAGE = 12, 6, 4000


def page(records: Sequence[Record], columns: Sequence[Column], verdict: Verdict) -> str:
    import jinja2  # Slow to import, and most reports have no page.

    dtypes = in_dtype_order(dtype for column in columns for dtype in column.dtypes)
    data = {
        "severity": SEVERITY,
        "failing": FAULTS,
        "verdict": {"headline": verdict.headline, "bad": verdict.exit_status > 0},
        "problems": [{"text": text, "serious": status > 0} for text, status in verdict.problems],
        "runs": [_run(record) for record in records],
        "dtypes": {dtype: short_name(dtype) for dtype in dtypes},
        "columns": [_column(column) for column in columns],
    }
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.jinja").render(data=data)


def _run(record: Record) -> dict[str, Any]:
    shared = {key: value for key, value in record.environment.items() if key != "backends"}
    backends = record.environment.get("backends", {})
    return {
        "title": record.label or ", ".join(backends),
        "facts": {"seed": record.seed, "effort": record.effort, **shared}
        | {f"{name}: {key}": value for name, own in backends.items() for key, value in own.items()},
    }


def _column(column: Column) -> dict[str, Any]:
    return {
        "title": printable(column.title),
        "dtypes": column.dtypes,
        "tallies": [
            {"op": op, "dtype": dtype, "check": check, **_tally(tally)}
            for (op, dtype, check), tally in column.tallies.items()
        ],
        "findings": [_finding(finding) for finding in column.findings],
    }


def _tally(tally: Tally) -> dict[str, Any]:
    found = {
        "counts": tally.counts,
        "budget": tally.budget_used and float(f"{tally.budget_used:.3g}"),
        "tightest": tally.tightest and tally.tightest.case,
        "notes": [(printable(note[:300]), count) for note, count in tally.notes.most_common(_MOST_NOTES)],
    }
    return {key: value for key, value in found.items() if value}


def _finding(finding: Finding) -> dict[str, Any]:
    example = finding.example
    texts = ("status", "op", "check", "symptom", "case", "tensor", "message", "pattern", "repro")
    return {key: printable((getattr(example, key) or "")[:_MOST_MESSAGE]) for key in texts} | {
        "needs": printable(finding.needs),
        "also": [printable(line[:_MOST_MESSAGE]) for line in example.other_faults],
        "dtypes": Counter(result.dtype for result in finding.results),
        "count": len(finding.results),
        "map": example.error_map,
        "cases": [result.case for result in finding.results[:_MOST_CASES]],
    }
