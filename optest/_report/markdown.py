"""A job summary in Markdown: what needs attention first, and the rest folded away."""

import re
from collections.abc import Iterator, Sequence

from optest._base.files import Kind
from optest._base.result import SEVERITY
from optest._base.text import counted, printable
from optest._report.matrix import Column
from optest._results.verdict import Verdict

SUMMARY = Kind("a summary that optest report wrote", (rb"\A## optest: ",))
_MOST_BYTES = 900_000  # GitHub drops a summary over 1 MiB.
_MOST_FINDINGS, _MOST_MESSAGE = 50, 2000
_MARKS = {"pass": "✅", "waived": "🟡", "not_run": "⚠️", "inconclusive": "❔"}


def markdown_summary(columns: Sequence[Column], verdict: Verdict) -> str:
    blocks = [f"## optest: {verdict.headline}", *(f"> **{_text(text)}**" for text, _ in verdict.problems)]
    statuses = [status for status in SEVERITY if verdict.counts[status]]
    rows = [[_text(c.title), *(f"{c.verdict.counts[status]:,}" for status in statuses)] for c in columns]
    blocks.append(_table(["backend", *statuses], rows))
    blocks += [_text(f"{c.title} is relaxed by {', '.join(c.relaxations)}") for c in columns if c.relaxations]
    blocks += _findings(columns)
    room = _MOST_BYTES - sum(len(block.encode()) for block in blocks)
    for column in columns:
        block = _matrix(column)
        room -= len(block.encode())
        blocks.append(block if room > 0 else f"No room for the matrix of {_text(column.title)}.")
    return "\n\n".join(blocks) + "\n"


def _findings(columns: Sequence[Column]) -> Iterator[str]:
    failures = [(c.title, f) for c in columns for f in c.findings if f.results[0].status != "waived"]
    for title, finding in failures[:_MOST_FINDINGS]:
        example, count = finding.example, len(finding.results)
        yield f"### ❌ {_text(f'{example.op} {example.check} on {title}: {example.symptom}')}"
        yield _text(f"{example.status} in {counted(count, 'case')}; {finding.needs}")
        lines = [example.case, (example.message or "")[:_MOST_MESSAGE], example.pattern]
        lines += [*example.other_faults, example.repro]
        yield _fenced("\n".join(filter(None, lines)))
    if len(failures) > _MOST_FINDINGS:
        yield f"{len(failures) - _MOST_FINDINGS} more findings are on the HTML page."


def _matrix(column: Column) -> str:
    dtypes, ops = column.dtypes, sorted({op for op, _ in column.cells})
    rows = [[_text(op), *(_cell(column, op, dtype) for dtype in dtypes)] for op in ops]
    table = _table(["op", *map(_text, dtypes)], [row for row in rows if any(row[1:])])
    return f"**{_text(column.title)}**\n\n<details><summary>Ops by dtype</summary>\n\n{table}\n\n</details>"


def _cell(column: Column, op: str, dtype: str) -> str:
    cell = column.cells.get((op, dtype))
    if cell is None or (status := cell.worst) == "unsupported":
        return ""
    count = f"{_MARKS.get(status, '❌')} {cell.counts[status]:,}"
    return count if status == "pass" else f"{count} {status}"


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
