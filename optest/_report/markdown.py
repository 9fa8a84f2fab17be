"""A job summary in Markdown: what needs attention first, and the rest folded away."""

import re
from collections.abc import Iterator, Sequence

from optest._base.dtypes import in_dtype_order
from optest._base.files import Kind
from optest._base.result import FAULTS, SEVERITY
from optest._base.text import counted, printable
from optest._report.matrix import Column, gravest_first, worst_first
from optest._report.reasons import shortened
from optest._results.verdict import Verdict

SUMMARY = Kind("a summary that optest report wrote", (rb"\A## optest: ",))
_MOST_BYTES = 900_000  # GitHub drops a summary over 1 MiB.
_MOST_FINDINGS, _MOST_MESSAGE = 50, 2000
_MARKS = {"pass": "✅", "waived": "🟡", "not_run": "⚠️", "inconclusive": "❔"}
_UNFINISHED = "⏳"


def markdown_summary(columns: Sequence[Column], verdict: Verdict) -> str:
    columns = worst_first(columns)
    blocks = [f"## optest: {verdict.headline}"]
    blocks += [f"> **{_text(text)}**" for text, _ in gravest_first(verdict.problems)]
    statuses = [status for status in SEVERITY if verdict.counts[status]]
    rows = [[_title(c), *(f"{c.verdict.counts[status]:,}" for status in statuses)] for c in columns]
    blocks.append(_table(["backend", *statuses], rows))
    blocks += [_text(f"{c.title} is relaxed by {', '.join(c.relaxations)}") for c in columns if c.relaxations]
    blocks += _findings(columns)
    room = _MOST_BYTES - sum(len(block.encode()) for block in blocks)
    for column in columns:
        block = _matrix(column)
        room -= len(block.encode())
        blocks.append(block if room > 0 else f"No room for the matrix of {_text(column.title)}.")
    return "\n\n".join(blocks) + "\n"


def _title(column: Column) -> str:
    return _text(f"{column.title} ({_UNFINISHED} {column.gap})" if column.gap else column.title)


def _findings(columns: Sequence[Column]) -> Iterator[str]:
    failures = [(c, f) for c in columns for f in c.findings if f.results[0].status != "waived"]
    for column, finding in failures[:_MOST_FINDINGS]:
        example, count = finding.example, counted(len(finding.results), "case")
        dtypes = ", ".join(in_dtype_order(result.dtype for result in finding.results))
        yield f"### ❌ {_text(f'{example.op} {example.check} on {column.title}: {example.symptom}')}"
        yield _text(f"{example.status} in {count} ({dtypes}); {finding.needs}")
        origin = "" if column.has_planned(example) else " (found by experiment, not a planned case)"
        lines = [example.case + origin, shortened(example.message or "", _MOST_MESSAGE), example.pattern]
        lines += [*example.other_faults, example.repro]
        yield _fenced("\n".join(filter(None, lines)))
    if len(failures) > _MOST_FINDINGS:
        yield f"{len(failures) - _MOST_FINDINGS} more findings are on the HTML page."


def _matrix(column: Column) -> str:
    dtypes, ops = column.dtypes, sorted({op for op, _ in column.cells})
    rows = [[_text(op), *(_cell(column, op, dtype) for dtype in dtypes)] for op in ops]
    blocks = [f"**{_title(column)}**", "<details><summary>Ops by dtype</summary>"]
    blocks.append(_table(["op", *map(_text, dtypes)], rows))
    for dtype, reasons in column.unsupported_dtypes.items():
        why = "; ".join(f"{reason.text} ({counted(reason.count, 'check')})" for reason in reasons)
        blocks.append(_text(f"Nothing was checked in {dtype}: {why}"))
    return "\n\n".join([*blocks, "</details>"])


def _cell(column: Column, op: str, dtype: str) -> str:
    counts = column.cells.get((op, dtype))
    if counts is None:
        return ""
    statuses = [status for status in SEVERITY if counts[status]]
    words = [f"{counts[status]:,} {status}" for status in statuses]
    if (op, dtype) in column.unfinished:
        mark = "❌" if any(counts[status] for status in FAULTS) else _UNFINISHED
        return f"{mark} {', '.join([*words, 'unfinished'])}"
    if statuses == ["unsupported"]:
        return "\N{EN DASH}"
    return f"{_MARKS.get(statuses[0], '❌')} {', '.join(words)}"


def _table(head: list[str], rows: list[list[str]]) -> str:
    rule = [":--", *["--:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows])


def _text(text: str) -> str:
    """On one line, with nothing that Markdown or HTML would act on."""
    line = " ".join(printable(text).split())
    line = re.sub(r"[\\`*\[\]|~#!$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|@(?=\S)", r"\\\g<0>", line)
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable(text)}\n{fence}"
