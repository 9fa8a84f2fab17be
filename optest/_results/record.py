"""What a results file holds."""

import platform
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from optest._base.fingerprints import Fingerprint
from optest._base.result import Result
from optest._base.version import __version__
from optest._results.findings import Finding, StoredFinding, find
from optest._results.verdict import Problem

FORMAT: Literal[1] = 1
SPECS = "(specs)"  # Their key in `sources`.


@dataclass
class Shard:
    index: int
    count: int
    split: str = ""  # A digest of who got what. Shards that agree on it are disjoint and complete.

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


@dataclass
class WaiverUse:
    place: str
    reason: str
    mode: str
    matched: int = 0  # Results that it selects.
    passed: int = 0
    failing: int = 0
    in_selection: bool = True  # The run, with all of its shards, holds what it takes to call it stale.


@dataclass(kw_only=True)
class Record:
    format: int = FORMAT
    seed: int
    effort: str
    complete: bool = False
    partial: bool = False  # It is not complete because it was asked to stop early.
    merged: bool = False  # It is the work of optest report.
    environment: dict[str, Any] = field(default_factory=dict)
    label: str | None = None
    selection: dict[str, list[str]] = field(default_factory=dict)
    shard: Shard | None = None
    require: list[str] = field(default_factory=list)
    strict_waivers: bool = False
    waivers: list[WaiverUse] = field(default_factory=list)
    required: list[str] | None = None  # Each op, op/dtype or op/dtype/check that `require` comes to.
    op_globs: dict[str, list[str]] = field(default_factory=dict)  # The ops that each --op stands for.
    sources: dict[str, Fingerprint] = field(default_factory=dict)  # Of each backend, and of the user's specs.
    problems: list[Problem] = field(default_factory=list)
    # While any is unfinished: each op/dtype of the run, other shards' too, with 1 once its results are here.
    finished: dict[str, int] = field(default_factory=dict)
    findings: list[StoredFinding] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)

    @property
    def was_cut_off(self) -> bool:
        return not (self.complete or self.partial)

    @property
    def unfinished(self) -> list[tuple[str, str]]:
        """Ops and dtypes. An incomplete file that does not say which may lack cases of any that it has."""
        if not (self.finished or self.complete):
            return list(dict.fromkeys((result.op, result.dtype) for result in self.results))
        return [unit.rpartition("/")[::2] for unit, is_finished in self.finished.items() if not is_finished]

    def title(self, backend: str) -> str:
        return f"{backend} @ {self.label}" if self.label else backend

    @property
    def backends(self) -> list[str]:
        named = self.selection.get("backends") or self.environment.get("backends", ())
        return list(dict.fromkeys([*named, *(result.backend for result in self.results)]))


def describe_environment(backends: Iterable[tuple[str, dict[str, str]]]) -> dict[str, Any]:
    return {
        "optest": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "platform": f"{platform.system()} {platform.machine()}",
        "backends": dict(backends),
    }


def by_column(records: Iterable[Record]) -> dict[str, list[Result]]:
    """The results of each backend, under a title that has the run's label."""
    columns: dict[str, list[Result]] = defaultdict(list)
    for record in records:
        for result in record.results:
            columns[record.title(result.backend)].append(result)
    return dict(columns)


def findings_by_column(records: Iterable[Record]) -> dict[str, list[Finding]]:
    columns: dict[str, list[Finding]] = defaultdict(list)
    for record in records:
        for finding in find(record.results, record.findings):
            columns[record.title(finding.results[0].backend)].append(finding)
    return columns
