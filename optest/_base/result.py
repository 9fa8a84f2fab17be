"""The record of one check of one case on one backend."""

from dataclasses import dataclass, field
from typing import Literal, get_args

Status = Literal[
    "pass", "fail", "crash", "timeout", "error", "waived", "not_run", "inconclusive", "unsupported"
]
Property = str | int | float | bool | None

STATUSES: tuple[Status, ...] = get_args(Status)  # In the order in which they are counted out.
FAILURES: tuple[Status, ...] = ("crash", "timeout", "fail")  # The backend is wrong. A waiver may cover these.
FAULTS: tuple[Status, ...] = ("error", *FAILURES)  # Someone is wrong: the backend, the spec or optest.
SEVERITY: tuple[Status, ...] = (*FAULTS, "not_run", "waived", "pass", "inconclusive", "unsupported")

NO_KERNEL = "no kernel"
CRASH_LIMIT = 20
GIVEN_UP = f"given up after {CRASH_LIMIT} crashes and no pass"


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

    @property
    def key(self) -> tuple[str, str, str]:
        return self.backend, self.case, self.check

    @property
    def group(self) -> tuple[str, str, str, str]:
        return self.backend, self.op, self.dtype, self.check

    @property
    def was_checked(self) -> bool:
        return self.status == "pass" or self.status in FAILURES or self.waived_status is not None

    @property
    def headline(self) -> str:
        return (self.message or "").partition("\n")[0]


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
