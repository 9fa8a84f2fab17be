"""The outcome of one check of one case on one backend."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal[
    "pass", "fail", "crash", "timeout", "waived", "unsupported", "not_run", "error", "inconclusive"
]
Property = str | int | float | bool | None

FAILURES: tuple[Status, ...] = ("fail", "crash", "timeout")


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

    @property
    def key(self) -> tuple[str, str, str]:
        return self.backend, self.case, self.check


@dataclass(slots=True)
class Verdict:
    """The part of a result that a check decides."""

    status: Status
    symptom: str | None = None
    message: str | None = None
    tensor: str | None = None
    budget_used: float | None = None
    pattern: str | None = None
    error_map: list[str] | None = None


class Decided(Exception):
    """Ends a check early, with anything but a pass."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict


def failure(symptom: str, message: str, tensor: str | None = None) -> Decided:
    return Decided(Verdict("fail", symptom, message, tensor))


def unsupported(reason: str) -> Decided:
    return Decided(Verdict("unsupported", message=reason))
