"""How soon faults are found. docs/speed.md has the figures.

Plans are tuned on the corpus. Do not look at which of the held-out faults are missed.
"""

import argparse
import statistics
import time
from collections.abc import Iterable
from typing import Any

from corpus import FAULTS, Fault, running
from held_out import UNSEEN

from optest._base.result import FAILURES
from optest._engine.session import Session, new_record

WAYS: dict[str, dict[str, Any]] = {
    "quick": {"effort": "quick"},
    "second": {"max_time": 1},
    "compiles": {"options": {"compiles": True}},
}
SETS = {"corpus": FAULTS, "held-out": UNSEEN}
_NAMED_CHECKS = ("big", "huge")  # They run only when named.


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


def report(way: str, set_name: str, faults: Iterable[Fault], seed: int) -> None:
    runs = {fault.name: seconds_to_fail(fault.kernel, fault.dtype, seed, **WAYS[way]) for fault in faults}
    times = [seconds for seconds, has_failed in runs.values() if has_failed]
    found = f"{len(times)} of {len(runs)} ({len(times) / len(runs):.0%})"
    print(f"| {way} | {set_name} | {found} | {statistics.median(times):.2f} s |", flush=True)
    if set_name == "corpus":
        print("missed:", *(name for name, (_, has_failed) in runs.items() if not has_failed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--way", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--set", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| run | set | faults found | median time to the failure |\n|---|---|---|---|")
    for way in options.way:
        for name in options.set:
            report(way, name, [one for one in SETS[name] if one.check not in _NAMED_CHECKS], options.seed)


if __name__ == "__main__":
    main()
