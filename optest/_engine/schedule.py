"""The order of a run's work, and when it stops early. Each op gets a little before any gets much."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from time import monotonic
from typing import NamedTuple

from optest._base.result import OUT_OF_TIME, Result
from optest._engine.settings import Settings

GLANCE_CASES = 4
_MOST_USED = ("float32", "bfloat16", "int64", "float16", "int32")


class Unit(NamedTuple):
    """What a worker or a shard takes at once."""

    op: str
    dtype: str

    def __str__(self) -> str:
        return f"{self.op}/{self.dtype}"


class Reach(IntEnum):
    """How far into a unit's plan a task goes. It does not repeat what an earlier one did."""

    GLANCE = 0
    OPENING = 1
    WHOLE = 2


class Task(NamedTuple):
    unit: Unit
    reach: Reach
    turn: int  # The lowest goes first.


def tasks_of(units: Sequence[Unit], is_covered: Callable[[Unit], bool], settings: Settings) -> list[Task]:
    """In the order of the units, which keeps together those that share a plan."""
    covered = set(filter(is_covered, units))
    leaders: dict[str, Unit] = {}
    for unit in sorted((unit for unit in units if unit in covered), key=_by_use):
        leaders.setdefault(unit.op, unit)
    tasks = []
    for unit in units:
        is_leader = leaders.get(unit.op) == unit
        if is_leader and len(leaders) > 1 and settings.max_time is not None:
            tasks.append(Task(unit, Reach.GLANCE, 0))
        if unit not in covered:
            tasks.append(Task(unit, Reach.WHOLE, 4))
        elif settings.effort == "quick" or settings.cases:
            tasks.append(Task(unit, Reach.WHOLE, 1 if is_leader else 2))
        else:
            tasks += [Task(unit, Reach.OPENING, 1 if is_leader else 2), Task(unit, Reach.WHOLE, 3)]
    return tasks


def _by_use(unit: Unit) -> int:
    return _MOST_USED.index(unit.dtype) if unit.dtype in _MOST_USED else len(_MOST_USED)


class Clock:
    """`--max-time`, counted from the first case that this process starts."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self._deadline: float | None = None
        self._started = ""  # A case that has started gets all its checks.

    def stopped(self, due: Result) -> Result | None:
        """What a check comes to if its case may no longer start."""
        if self._deadline is None:
            self._deadline = monotonic() + self.seconds
        elif due.case != self._started and monotonic() >= self._deadline:
            return replace(due, message=OUT_OF_TIME)
        self._started = due.case
        return None
