"""How many causes name their fault's trigger and add nothing false, alone and with two faults in one kernel.

python benchmarks/causes.py --names          # The corpus.
python benchmarks/causes.py --pairs --names  # Each two faults of one twin that can be in one kernel.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from corpus import FAULTS, TRIGGERS, Fault, by_twin, running

from optest._engine.diagnosis import diagnose
from optest._results.findings import Finding

ALWAYS_TRUE = "* > 1"  # Most ops do nothing on an axis of one element.


class Score(NamedTuple):
    name: str
    mistakes: list[str]
    causes: list[str]
    seconds: float
    is_apart: bool  # Each fault has one finding, and its own.


def clauses_of(findings: Sequence[Finding]) -> set[str]:
    return {clause for finding in findings for way in finding.cause.when for clause in way}


def fits(clause: str, wordings: str) -> bool:
    return any(fnmatchcase(clause, glob) for glob in wordings.removeprefix("?").split("|"))


def mistakes_in(findings: Sequence[Finding], triggers: Sequence[str]) -> Iterator[str]:
    said, true = clauses_of(findings), [part for trigger in triggers for part in trigger.split("; ") if part]
    if not any(finding.cause.when for finding in findings):
        yield "not found"
    yield from (f"misses {part}" for part in true if part[0] != "?" and not any(fits(one, part) for one in said))
    yield from (f"adds {one}" for one in said if not any(fits(one, part) for part in [*true, ALWAYS_TRUE]))


def score(faults: Sequence[Fault], effort: str = "standard", seed: int = 0) -> Score:
    name = " + ".join(fault.name for fault in faults)
    kernel = type("Planted", tuple(fault.kernel for fault in faults), {})
    with running([kernel], faults[0].dtype, [faults[0].check], seed, effort=effort) as run:
        results = list(run.results(*run.units))
        start = time.perf_counter()
        findings = diagnose(run, results)
        seconds = (time.perf_counter() - start) / max(len(findings), 1)
    mistakes = list(mistakes_in(findings, [TRIGGERS[fault.name] for fault in faults]))
    causes = [f"{one.example.symptom}, {len(one.results)}: {one.needs}" for one in findings]
    return Score(name, mistakes, causes, seconds, len(findings) == len(faults))


def pairs() -> Iterator[tuple[Fault, Fault]]:
    """Neither may replace a step of the other, nor fail everywhere and so hide it."""
    for faults in by_twin(FAULTS).values():
        for first, second in itertools.combinations(faults, 2):
            steps = [{key for key in vars(one.kernel) if key[0] != "_"} for one in (first, second)]
            is_narrow = all(TRIGGERS[one.name][:1] not in ("", "?") for one in (first, second))
            if first.check == second.check and is_narrow and steps[0] & steps[1] <= {"forward"}:
                yield first, second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", action="store_true")
    parser.add_argument("--fault", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-n", type=int, default=1, help="processes")
    parser.add_argument("--names", action="store_true", help="print each cause, and what is wrong with it")
    options = parser.parse_args()
    kernels = list(pairs()) if options.pairs else [(fault,) for fault in FAULTS]
    kernels = [own for own in kernels if any(fnmatchcase(f.name, glob) for f in own for glob in options.fault)]
    scores = []
    with ProcessPoolExecutor(options.n) as pool:
        for one in pool.map(partial(score, seed=options.seed), kernels):
            scores.append(one)
            if options.names:
                lines = [f"{'WRONG' if one.mistakes else 'right'} {one.name} ({one.seconds:.1f} s)", *one.causes]
                print("\n    ".join([*lines, *one.mistakes]), flush=True)
    seconds = sorted(one.seconds for one in scores)
    print(f"right: {sum(not one.mistakes for one in scores)} of {len(scores)}")
    print(f"one finding for each fault: {sum(one.is_apart for one in scores)} of {len(scores)}")
    print(f"seconds a finding: median {statistics.median(seconds):.1f}, most {seconds[-1]:.1f}")


if __name__ == "__main__":
    main()
