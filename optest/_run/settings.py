"""What a run is asked to do."""

from dataclasses import dataclass

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True)
class Settings:
    backends: tuple[str, ...] = ("numpy",)
    ops: tuple[str, ...] = ()  # Globs. An empty selection of any kind means all.
    cases: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    specs: tuple[str, ...] = ()
    seed: int = 0
    effort: str = "standard"
    timeout: float = DEFAULT_TIMEOUT
    in_process: bool = False
