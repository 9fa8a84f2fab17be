"""Why checks were waived or not made, in a few lines whose counts add up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from optest._base.result import FAULTS, SEVERITY, Result, Status
from optest._base.text import counted

_MOST_REASONS, _MOST_WORDS = 6, 300
_SIZES = re.compile(r"(?<![\w.])\d+(?:(?:, ?|x)\d+)*,?|(?<=[(\[])(?=[)\]])")  # Not the 80 of sm_80.


@dataclass(frozen=True)
class Reason:
    status: Status
    count: int
    text: str


def reasons_of(results: Iterable[Result]) -> list[Reason]:
    """The commonest of each status, and one more that stands for the rest."""
    texts: dict[Status, Counter[str]] = defaultdict(Counter)
    for result in results:
        if result.status != "pass" and result.status not in FAULTS:
            texts[result.status][result.reason or result.message or "no reason was given"] += 1
    return [reason for status in SEVERITY if status in texts for reason in _grouped(status, texts[status])]


def _grouped(status: Status, texts: Counter[str]) -> list[Reason]:
    """A reason that names the shape is still one reason."""
    alike: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in texts.items():
        alike[_SIZES.sub("0", text)][text] = count
    groups = sorted(alike.values(), key=lambda group: -group.total())
    reasons = [Reason(status, group.total(), _wording(group)) for group in groups[:_MOST_REASONS]]
    if rest := groups[_MOST_REASONS:]:
        text = f"{counted(len(rest), 'other reason')}, in the results file"
        reasons.append(Reason(status, sum(group.total() for group in rest), text))
    return reasons


def _wording(group: Counter[str]) -> str:
    text = shortened(group.most_common(1)[0][0], _MOST_WORDS)
    return f"{text}, and the same with other numbers" if len(group) > 1 else text


def shortened(text: str, length: int) -> str:
    return f"{text[:length]}…" if len(text) > length else text
