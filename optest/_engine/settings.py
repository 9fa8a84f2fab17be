"""What a run is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from optest._base.dtypes import dtype_name
from optest._base.errors import UsageError, unknown
from optest._cases.goals import check_effort
from optest._checks import Check

DEFAULT_TIMEOUT = 120.0


@dataclass
class Settings:
    backends: Sequence[str] = ("numpy",)
    ops: Sequence[str] = ()  # Globs. An empty selection of any kind means all.
    cases: Sequence[str] = ()
    dtypes: Sequence[str] = ()
    checks: Sequence[str] = ()
    specs: Sequence[str] = ()
    seed: int = 0
    effort: str = "standard"
    timeout: float = DEFAULT_TIMEOUT
    in_process: bool = False
    max_time: float | None = None
    fail_fast: bool = False
    is_timed: bool = False  # Each result says what it cost.

    def __post_init__(self) -> None:
        check_effort(self.effort)
        self.dtypes = list(dict.fromkeys(map(dtype_name, self.dtypes)))
        if not self.timeout > 0:
            raise UsageError(f"--timeout takes a positive number of seconds, not {self.timeout:g}")
        if self.max_time is not None and not self.max_time >= 0:
            raise UsageError(f"--max-time takes a number of seconds, not {self.max_time:g}")


def chosen_checks(names: Sequence[str], among: Mapping[str, Check]) -> list[Check]:
    """Those named, or else those that run by default."""
    for name in names:
        if name not in among:
            raise UsageError(unknown("check", name, among))
    return [check for name, check in among.items() if (name in names if names else check.is_default)]
