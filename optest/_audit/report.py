"""An audit's outcomes, for a terminal and as JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from optest._audit.auditing import Outcome
from optest._run.settings import Settings


def describe_op(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Nothing for a spec that kills every fault. A survivor of several dtypes is told once."""
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.status in ("survived", "error"):
            groups[_title(outcome)].append(outcome)
    if groups:
        yield f"{outcomes[0].op}: {tally(outcomes)}"
    for title, (first, *others) in groups.items():
        yield f"  {title} in {', '.join(outcome.dtype for outcome in (first, *others))}"
        yield from (f"    {line}" for line in (first.message or "").splitlines())
        if first.case:
            yield f"    such as {first.case}"


def tally(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    killed, counted = counts["killed"], counts["killed"] + counts["survived"]
    share = f" ({killed * 1000 // counted / 10:g}%)" if counted else ""  # Never rounded up to 100%.
    errors = f", {counts['error']} of the checks not audited" * bool(counts["error"])
    return f"{killed:,} of {counted:,} faults killed{share}, {counts['set_aside']:,} set aside{errors}"


def exit_status(outcomes: Sequence[Outcome]) -> int:
    statuses = {outcome.status for outcome in outcomes}
    return 2 if "error" in statuses else int("survived" in statuses)


def as_json(settings: Settings, outcomes: Sequence[Outcome]) -> str:
    document = {"format": 1, "seed": settings.seed, "effort": settings.effort}
    return json.dumps(document | {"faults": [asdict(outcome) for outcome in outcomes]}, indent=1) + "\n"


def _title(outcome: Outcome) -> str:
    if outcome.status == "error":
        return f"{outcome.check}: not audited"
    return f"{outcome.check}: {outcome.fault}{f' ({outcome.subject})' * bool(outcome.subject)} survives"
