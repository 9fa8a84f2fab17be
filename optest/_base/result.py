"""The record of one check of one case on one backend."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Literal, get_args

Status = Literal[
    "pass", "fail", "crash", "timeout", "error", "waived", "not_run", "inconclusive", "unsupported"
]
Property = str | int | float | bool | None
Group = tuple[str, str, str, str]  # Backend, op, dtype and check.

STATUSES: tuple[Status, ...] = get_args(Status)  # In the order in which they are counted out.
FAILURES: tuple[Status, ...] = ("crash", "timeout", "fail")  # The backend is wrong. A waiver may cover these.
FAULTS: tuple[Status, ...] = ("error", *FAILURES)  # Someone is wrong: the backend, the spec or optest.
SEVERITY: tuple[Status, ...] = (*FAULTS, "not_run", "waived", "pass", "inconclusive", "unsupported")

NO_KERNEL = "no kernel"
DECLINED = "declined"  # The symptom of a case that was sent, and met with Unsupported.
FORWARD_SYMPTOM = "forward "  # Before the symptom of an output that is wrong in a gradient's check.
FROZEN_SYMPTOM = "frozen "  # Before that of a fault that shows when only some gradients are wanted.
DECOY = "in a first call with other values of the same shapes"
WOULD_PASS = "this case would pass with"  # Opens the part of a pattern that suggests a declaration.
CRASH_LIMIT = 20
GIVEN_UP = f"given up after {CRASH_LIMIT} crashes and no pass"
# Why a run that was asked to stop early left a check out.
OUT_OF_TIME, AFTER_FAILURE = STOPS = ("--max-time ran out", "--fail-fast stopped at a failure")


@dataclass(slots=True)
class Result:
    backend: str
    op: str
    case: str
    dtype: str
    check: str
    status: Status
    properties: dict[str, Property] = field(default_factory=dict)
    tensor: str | None = None
    budget_used: float | None = None  # 1.0 is the limit; None if not measured or not finite.
    message: str | None = None
    repro: str | None = None
    # The kind of failure, in a word or two that failures with one cause share: "values", "KeyError".
    symptom: str | None = None
    # Where the wrong elements lie and how they relate to the right ones, in words.
    pattern: str | None = None
    # The tensor as rows by last axis, at most 16 by 32 cells: "0" none wrong, to "9" all wrong.
    error_map: list[str] | None = None
    # The backend's options that relaxed this check, such as "precision=tf32".
    relaxed: list[str] | None = None
    reason: str | None = None  # The waiver's.
    waived_status: Status | None = None  # What it would be without the waiver. None if it was never sent.
    also: list["Outcome"] | None = None  # What else is wrong: with another tensor, or in another way.
    empty: bool | None = None  # True if it ran on a tensor with no elements.
    seconds: dict[str, float] | None = None  # Spent in the kernel, the reference and the harness.

    @property
    def key(self) -> tuple[str, str, str]:
        return self.backend, self.case, self.check

    @property
    def group(self) -> Group:
        return self.backend, self.op, self.dtype, self.check

    @property
    def was_checked(self) -> bool:
        return self.status == "pass" or self.status in FAILURES or self.waived_status is not None

    @property
    def was_left_out(self) -> bool:
        """By a run that was asked to stop early."""
        return self.status == "not_run" and self.message in STOPS

    @property
    def headline(self) -> str:
        return (self.message or "").partition("\n")[0]

    @property
    def is_of_decoy(self) -> bool:
        """Whether it failed on other data than the case's own."""
        return DECOY in self.headline

    @property
    def outcome(self) -> "Outcome":
        return Outcome(*(getattr(self, key) for key in OUTCOME_KEYS))

    @property
    def other_faults(self) -> list[str]:
        """A line for each that is of another kind than the first."""
        firsts: dict[tuple[str | None, str | None], str] = {}
        for fault in self.outcome.parts():
            firsts.setdefault((fault.tensor, fault.symptom), (fault.message or "").partition("\n")[0])
        return [f"also   {headline}" for headline in firsts.values()][1:]

    def by_fault(self) -> list["Result"]:
        """Itself once for each thing that is wrong, with that one first."""
        if not self.also:
            return [self]
        faults = self.outcome.parts()
        leads = (replace(one, also=[other for other in faults if other is not one]) for one in faults)
        return [replace(self, **{key: getattr(lead, key) for key in OUTCOME_KEYS}) for lead in leads]


@dataclass(slots=True)
class Outcome:
    """The part of a result that a check decides."""

    status: Status
    symptom: str | None = None
    message: str | None = None
    tensor: str | None = None
    budget_used: float | None = None
    pattern: str | None = None
    error_map: list[str] | None = None
    also: list["Outcome"] | None = None

    @property
    def size(self) -> float:
        """Of a fault. One that cannot be measured is as bad as any."""
        return math.inf if self.budget_used is None else self.budget_used

    def parts(self) -> list["Outcome"]:
        return [replace(self, also=None), *self.also] if self.also else [self]


OUTCOME_KEYS = [key.name for key in fields(Outcome)]


class CheckEnded(Exception):
    """Ends a check early, with anything but a pass."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome


def failure(symptom: str, message: str, tensor: str | None = None) -> CheckEnded:
    return CheckEnded(Outcome("fail", symptom, message, tensor))


def unsupported(reason: str) -> CheckEnded:
    return CheckEnded(Outcome("unsupported", message=reason))


def inconclusive(reason: str) -> CheckEnded:
    return CheckEnded(Outcome("inconclusive", message=reason))
