"""Where this process's time goes. Each moment is charged to one account: the innermost that is open."""

from time import perf_counter

KERNEL, REFERENCE, HARNESS = SHOWN = ("kernel", "reference", "harness")
WAITING = "waiting"  # For a backend's process, which keeps accounts of its own.

Seconds = dict[str, float]

_spent: Seconds = dict.fromkeys((*SHOWN, WAITING), 0.0)
_open = [HARNESS]
_since = perf_counter()


class Charging:
    """For a `with` block."""

    def __init__(self, account: str) -> None:
        self.account = account

    def __enter__(self) -> None:
        _settle()
        _open.append(self.account)

    def __exit__(self, *details: object) -> None:
        _settle()
        _open.pop()


class Bill:
    """What is spent within its `with` blocks."""

    def __init__(self) -> None:
        self.seconds: Seconds = dict.fromkeys(SHOWN, 0.0)

    def __enter__(self) -> None:
        self._add(-1)

    def __exit__(self, *details: object) -> None:
        self._add(1)

    def _add(self, sign: int) -> None:
        _settle()
        for account in SHOWN:
            self.seconds[account] += sign * _spent[account]


def charge(seconds: Seconds) -> None:
    """What another process spent for this one."""
    for account, amount in seconds.items():
        _spent[account] += amount


def _settle() -> None:
    global _since
    now = perf_counter()
    _spent[_open[-1]] += now - _since
    _since = now
