"""An audit's fates, for a terminal and as JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from statistics import median

from optest._base.dtypes import in_dtype_order
from optest._base.files import Kind
from optest._engine.settings import Settings
from optest._results.verdict import NO_VERDICT
from optest._tools.audit.mutants import Fate

AUDIT = Kind("a file of optest audit", (rb"\A\s*\{", rb'"format"\s*:', rb'"faults"\s*:'))
_PREFIXES = {"output": "", "grad": "d"}


def describe_op(fates: Sequence[Fate]) -> Iterator[str]:
    """Nothing for a spec that kills every fault. A survivor of several dtypes is told once."""
    groups: dict[str, list[Fate]] = defaultdict(list)
    for fate in fates:
        if fate.status in ("survived", "error"):
            groups[_title(fate)].append(fate)
    if groups:
        yield f"{fates[0].op}: {tally(fates)}"
    for title, (first, *others) in groups.items():
        yield f"  {title} in {', '.join(fate.dtype for fate in (first, *others))}"
        yield from (f"    {line}" for line in (first.message or "").splitlines())
        if first.case:
            yield f"    such as {first.case}"


def describe_sharpness(fates: Sequence[Fate]) -> Iterator[str]:
    """A row for each result of each op, and a column for each dtype."""
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    for fate in sorted(fates, key=lambda fate: fate.op):
        if fate.smallest is not None:
            tensor = _PREFIXES.get(fate.check, f"{fate.check} ") + (fate.subject or "")
            rows[f"{fate.op} {tensor}"][fate.dtype] = fate.smallest
    dtypes = in_dtype_order(dtype for row in rows.values() for dtype in row)
    if len({fate.op for fate in fates}) > 1:
        columns = {dtype: [row[dtype] for row in rows.values() if dtype in row] for dtype in dtypes}
        for title, pick in (("median", median), ("worst", max)):
            rows[title] = {dtype: pick(column) for dtype, column in columns.items()}
    if dtypes:
        heading = "smallest uniform error caught"
        width = max(map(len, [heading, *rows]))
        room = {dtype: max(len(dtype), 8) + 2 for dtype in dtypes}
        yield f"{heading:<{width}}" + "".join(f"{dtype:>{room[dtype]}}" for dtype in dtypes)
        for title, row in rows.items():
            yield f"{title:<{width}}" + "".join(f"{_error(row.get(one)):>{room[one]}}" for one in dtypes)


def _error(size: float | None) -> str:
    return "-" if size is None else f"{size * 100:.2g}%" if size >= 1e-4 else f"{size:.1e}"


def tally(fates: Sequence[Fate]) -> str:
    counts = Counter(fate.status for fate in fates)
    killed, counted = counts["killed"], counts["killed"] + counts["survived"]
    share = f" ({killed * 1000 // counted / 10:g}%)" if counted else ""  # Never rounded up to 100%.
    errors = f", {counts['error']} of the checks not audited" if counts["error"] else ""
    return f"{killed:,} of {counted:,} faults killed{share}, {counts['set_aside']:,} set aside{errors}"


def exit_status(fates: Sequence[Fate]) -> int:
    statuses = {fate.status for fate in fates}
    return NO_VERDICT if "error" in statuses else int("survived" in statuses)


def as_json(settings: Settings, fates: Sequence[Fate]) -> str:
    document = {"format": 1, "seed": settings.seed, "effort": settings.effort}
    return json.dumps(document | {"faults": [asdict(fate) for fate in fates]}, indent=1) + "\n"


def _title(fate: Fate) -> str:
    if fate.status == "error":
        return f"{fate.check}: not audited"
    subject = f" ({fate.subject})" if fate.subject else ""
    return f"{fate.check}: {fate.fault}{subject} survives"
