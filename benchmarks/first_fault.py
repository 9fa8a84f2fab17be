"""How soon the corpus's faults are found. docs/speed.md has the figures.

Plans are tuned on one half of the corpus. Do not look at what the other half misses.
"""

import argparse
import statistics
import time
import zlib
from collections.abc import Iterable
from typing import Any

from corpus import FAULTS, Fault, running

from optest._base.result import FAILURES
from optest._engine.session import Session, new_record

WAYS: dict[str, dict[str, Any]] = {
    "quick": {"effort": "quick"},
    "second": {"max_time": 1},
    "compiles": {"options": {"compiles": True}},
}


def half_of(fault: Fault) -> str:
    return ("tuning", "held-out")[zlib.crc32(fault.name.encode()) % 2]


def seconds_to_fail(
    kernel: type, dtype: str, seed: int, options: Any = None, **settings: Any
) -> tuple[float, bool]:
    """As `optest run -x` takes, with every default check, and whether it failed. Planning counts."""
    kernel = type(kernel.__name__, (kernel,), {"options": kernel.options | (options or {})})
    with running([kernel], dtype, (), seed, fail_fast=True, **settings) as run:
        session, start = Session(run, new_record(run), run.units, None), time.perf_counter()
        ends = []
        session.carry_out([], lambda unit, results: ends.append(time.perf_counter()))
    return ends[-1] - start, any(result.status in FAILURES for result in session.record.results)


def report(way: str, half: str, faults: Iterable[Fault], seed: int) -> None:
    runs = {fault.name: seconds_to_fail(fault.kernel, fault.dtype, seed, **WAYS[way]) for fault in faults}
    times = [seconds for seconds, has_failed in runs.values() if has_failed]
    found = f"{len(times)} of {len(runs)} ({len(times) / len(runs):.0%})"
    print(f"| {way} | {half} | {found} | {statistics.median(times):.2f} s |", flush=True)
    if half == "tuning":
        print("missed:", *(name for name, (_, has_failed) in runs.items() if not has_failed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--way", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--half", nargs="+", choices=["tuning", "held-out"], default=["tuning", "held-out"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faults = [fault for fault in FAULTS if fault.check not in ("big", "huge")]  # Those run only when named.
    print("| run | half | faults found | median time to the failure |\n|---|---|---|---|")
    for way in options.way:
        for half in options.half:
            report(way, half, [fault for fault in faults if half_of(fault) == half], options.seed)


if __name__ == "__main__":
    main()
