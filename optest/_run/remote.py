"""What a run needs to know of pytest-xdist's workers, without importing it."""

import os
import re
from collections.abc import Iterable, Sequence

from optest._backend.messages import Coverage
from optest._errors import UsageError


def worker_specs(count: str, remote: Sequence[str]) -> list[str]:
    """One xdist specification for each worker that -n and --tx ask for."""
    if count == "auto":
        count = str(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count())
    if not count.isdecimal():
        raise UsageError(f"-n takes a number of workers or 'auto', not {count!r}")
    specs = ["popen"] * int(count)
    for text in remote:
        times, spec = match.groups() if (match := re.fullmatch(r"(\d+)\*(.+)", text)) else ("1", text)
        specs += [spec] * int(times)
    return specs


def worker_limit(backends: Iterable[Coverage]) -> int | None:
    return min((backend.max_workers for backend in backends if backend.max_workers), default=None)


def find_files(names: Iterable[str], controller_folder: str) -> None:
    """Move to the controller's folder if the files that the command names are there and not here."""
    paths = [re.sub(r":\w+$", "", name) for name in names]
    if any(
        not os.path.exists(path) and os.path.exists(os.path.join(controller_folder, path)) for path in paths
    ):
        os.chdir(controller_folder)
