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
    results: list[Result] = field(default_factory=list)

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
        suffix = f" @ {record.label}" if record.label else ""
        for result in record.results:
            columns[result.backend + suffix].append(result)
    return dict(columns)
