"""What an assertion returns when it holds."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from optest._base.result import Result, Status
from optest._results.verdict import tally_of


@dataclass
class Summary:
    counts: Counter[Status] = field(default_factory=Counter)
    # The largest share of its budget that each output used, and each input's gradient. 1 is the limit.
    budget_used: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # What was not checked, and why.

    def add(self, results: Iterable[Result], shares: Mapping[str, float]) -> None:
        for result in results:
            self.counts[result.status] += 1
            if not result.was_checked and (note := f"{result.status}: {result.headline}") not in self.notes:
                self.notes.append(note)
        for tensor, share in shares.items():
            self.budget_used[tensor] = max(share, self.budget_used.get(tensor, 0))

    def __str__(self) -> str:
        shares = ", ".join(f"{tensor} {share:.2f}" for tensor, share in self.budget_used.items())
        return "\n".join(
            [tally_of(self.counts) + (f"; budget used: {shares}" if shares else ""), *self.notes]
        )
