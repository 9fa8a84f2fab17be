"""The HTML page. It holds cells and findings rather than results, so its size hardly grows with theirs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from optest._base.dtypes import in_dtype_order, short_name
from optest._base.files import Kind
from optest._base.result import FAULTS, SEVERITY, Result
from optest._base.text import printable
from optest._report.matrix import Column, gravest_first, is_stale_waiver, worst_first
from optest._report.page_points import points_by_axis, rounded
from optest._report.reasons import Reason, reasons_of, shortened
from optest._results.findings import Finding, complexity
from optest._results.record import Record
from optest._results.verdict import Verdict

PAGE = Kind("a page that optest report wrote", (rb"\A<!doctype html>", rb"<title>optest report</title>"))
_MOST_CASES, _MOST_MESSAGE = 12, 4000


def page(records: Sequence[Record], columns: Sequence[Column], verdict: Verdict) -> str:
    import jinja2  # Slow to import, and most reports have no page.

    dtypes = in_dtype_order(dtype for column in columns for dtype in column.dtypes)
    data = {
        "severity": SEVERITY,
        "failing": FAULTS,
        "verdict": {"headline": verdict.headline, "bad": verdict.exit_status > 0},
        "problems": [
            {"text": printable(one.text), "serious": one.exit_status > 0, "stale": is_stale_waiver(one)}
            for one in gravest_first(verdict.problems)
        ],
        "runs": [_run(record) for record in records],
        "dtypes": {dtype: short_name(dtype) for dtype in dtypes},
        "columns": [_column(column) for column in worst_first(columns)],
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
    suspects: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for finding in column.findings:
        for key in {result.group[1:] for result in finding.results}:
            suspects[key] += finding.cause.properties
    return {
        "title": printable(column.title),
        "gap": column.gap,
        "dtypes": column.dtypes,
        "unsupported": {dtype: _reasons(own) for dtype, own in column.unsupported_dtypes.items()},
        "unfinished": [(printable(op), dtype) for op, dtype in sorted(column.unfinished)],
        "tallies": [_tally(results, suspects.get(key)) for key, results in column.checks.items()],
        "findings": [_finding(column, finding) for finding in column.findings],
    }


def _tally(results: list[Result], suspects: list[str] | None) -> dict[str, Any]:
    """Of one check of an op in a dtype. It has `suspects` if something failed."""
    measured = [result for result in results if result.status == "pass" and result.budget_used]
    tightest = max(measured, key=lambda result: result.budget_used or 0, default=None)
    found = {
        "counts": Counter(result.status for result in results),
        "budget": tightest and rounded(tightest.budget_used),
        "tightest": tightest and printable(tightest.case),
        "waivedFailure": suspects is not None and any(result.waived_status for result in results),
        "reasons": _reasons(reasons_of(results)),
        "relaxed": Counter(printable(option) for result in results for option in result.relaxed or ()),
        "plots": suspects is not None and list(points_by_axis(results, suspects).items()),
    }
    first = results[0]
    return {"op": printable(first.op), "dtype": first.dtype, "check": first.check} | _without_blanks(found)


def _reasons(reasons: Iterable[Reason]) -> list[tuple[str, int, str]]:
    return [(reason.status, reason.count, printable(reason.text)) for reason in reasons]


def _finding(column: Column, finding: Finding) -> dict[str, Any]:
    """Its parts start with the one that holds its own example."""
    first, parts, lead = finding.results[0], finding.by_dtype(), finding.example.dtype
    dtypes = sorted(in_dtype_order(parts), key=lambda dtype: dtype != lead)
    return {
        "status": first.status,
        "op": printable(first.op),
        "check": first.check,
        "needs": printable(finding.needs),
        "count": len(finding.results),
        "parts": [{"dtype": dtype, **_part(column, parts[dtype])} for dtype in dtypes],
    }


def _part(column: Column, part: Finding) -> dict[str, Any]:
    example, pattern = part.example, part.pattern or ""
    is_news = not set(pattern.split("; ")) <= set((example.pattern or "").split("; "))
    found = {
        "count": len(part.results),
        "symptom": printable(example.symptom or ""),
        "example": _example(example, part.operands),
        "planned": not column.has_planned(example) and _example(min(part.results, key=complexity)),
        "smaller": printable(part.smaller or ""),
        "pattern": is_news and printable(pattern),
        "cases": [printable(result.case) for result in part.results[:_MOST_CASES]],
    }
    return _without_blanks(found)


def _example(result: Result, operands: Sequence[str] = ()) -> dict[str, Any]:
    """All of it comes from one result, so its command gives its numbers."""
    lines = filter(None, [result.message, result.pattern, *result.other_faults])
    found = {
        "case": printable(result.case),
        "text": printable("\n".join(shortened(line, _MOST_MESSAGE) for line in lines)),
        "operands": printable("\n".join(operands)),
        "tensor": printable(result.tensor or ""),
        "map": result.error_map,
        "repro": printable(result.repro or ""),
    }
    return _without_blanks(found)


def _without_blanks(found: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in found.items() if value}
