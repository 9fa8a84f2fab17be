"""The one function from results to a verdict. Exit statuses, reports and test outcomes are views of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from optest._base.result import FAILURES, FAULTS, GIVEN_UP, SEVERITY, STATUSES, Result, Status
from optest._base.text import counted, is_glob

State = Literal["passed", "waived", "unchecked", "failed", "error"]

WARNING, FAILED, NO_VERDICT, INTERRUPTED = 0, 1, 2, 130  # Exit statuses.


class Problem(NamedTuple):
    """What is wrong with some results as a whole, such as a missing shard."""

    text: str
    exit_status: int


@dataclass(frozen=True)
class Verdict:
    state: State
    exit_status: int
    counts: Counter[Status]
    problems: list[Problem]
    reasons: list[str]  # Why checks were waived or not made, each once.
    is_partial: bool = False  # The run stopped early, as it was asked to.

    @property
    def worst(self) -> Status:
        return next((status for status in SEVERITY if self.counts[status]), "unsupported")

    @property
    def tally(self) -> str:
        return tally_of(self.counts)

    @property
    def headline(self) -> str:
        if failing := sum(self.counts[status] for status in FAULTS):
            words = f"{failing:,} failing"
        else:
            words = "Needs attention" if self.exit_status else "No failures"
        waived = f", {self.counts['waived']:,} waived" if self.counts["waived"] else ""
        return f"{'Partial run: ' if self.is_partial else ''}{words}, {self.counts['pass']:,} passing{waived}"


def tally_of(counts: Counter[Status]) -> str:
    return ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if counts[status])


def relaxations(results: Iterable[Result]) -> list[str]:
    """The options that made any of these checks easier to pass."""
    return sorted({option for result in results for option in result.relaxed or ()})


def verdict_of(results: Iterable[Result], problems: Iterable[Problem] = ()) -> Verdict:
    """Of a whole run, or of any part of one, such as a test or a cell of the matrix."""
    results = list(results)
    counts = Counter(result.status for result in results)
    others = [result for result in results if result.status != "pass" and result.status not in FAULTS]
    problems = list(problems)
    # Cases that were given up stand or fall with the crashes before them.
    unrun = [result for result in others if result.status == "not_run" and result.message != GIVEN_UP]
    if missing := [result for result in unrun if not result.was_left_out]:
        text = f"incomplete: {len(missing):,} of {len(results):,} checks were not run"
        problems.append(Problem(f"{text}, the first in {missing[0].case}", FAILED))
    if left_out := [result for result in unrun if result.was_left_out]:
        problems.append(Problem(_partial(left_out), WARNING))

    exit_statuses = [problem.exit_status for problem in problems]
    exit_statuses += [FAILED if status in FAILURES else NO_VERDICT for status in FAULTS if counts[status]]
    exit_status = max(exit_statuses, default=0)
    state: State = "unchecked"
    if exit_status:
        state = "failed" if exit_status == FAILED else "error"
    elif any(result.waived_status for result in others):
        state = "waived"
    elif counts["pass"] and not (counts["waived"] or counts["not_run"]):
        state = "passed"

    causes = dict.fromkeys((one.status, one.backend, one.reason or one.message) for one in others)
    ordered = sorted(causes, key=lambda cause: SEVERITY.index(cause[0]))
    reasons = [f"{status} on {backend}: {why}" for status, backend, why in ordered]
    return Verdict(state, exit_status, counts, problems, reasons, bool(left_out))


def _partial(left_out: list[Result]) -> str:
    least = "at least " if any(is_glob(result.case) for result in left_out) else ""
    return f"the run is partial: {left_out[0].message}, and left out {least}{counted(len(left_out), 'check')}"
