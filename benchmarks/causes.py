"""How many causes name their fault's trigger and add nothing false. docs/causes.md has the figures.

python benchmarks/causes.py corpus --names
python benchmarks/causes.py pairs            # Each two of the corpus's faults that fit in one kernel.
python benchmarks/causes.py planted          # Triggers drawn at random, and so planted-pairs.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from corpus import FAULTS, TRIGGERS, Fault, by_twin, planted, running

from optest._base.result import FAILURES, Result
from optest._engine.diagnosis import diagnose
from optest._results.findings import Finding

ALWAYS_TRUE = "* > 1"  # Most ops do nothing on an axis of one element.
PLANTED = 60


class Subject(NamedTuple):
    name: str
    kernel: Any
    faults: list[tuple[Any, str]]  # A kernel that has each alone, and its trigger.
    dtype: str = "float32"
    check: str = "output"


class Score(NamedTuple):
    name: str
    mistakes: list[str]
    causes: list[str]
    seconds: float
    is_apart: bool  # There are as many findings as faults.


def fits(clause: str, wordings: str) -> bool:
    return any(fnmatchcase(clause, glob) for glob in wordings.lstrip("?").split("|"))


def mistakes_in(findings: Sequence[Finding], triggers: Sequence[str]) -> Iterator[str]:
    said = {clause for finding in findings for way in finding.cause.when for clause in way}
    true = [part for trigger in triggers for part in trigger.split("; ") if part]
    if not any(finding.cause.when for finding in findings):
        yield "not found"
    needed = [part for part in true if not part.startswith("?")]
    yield from (f"misses {part}" for part in needed if not any(fits(one, part) for one in said))
    yield from (f"adds {one}" for one in said if not any(fits(one, part) for part in [*true, ALWAYS_TRUE]))


def shown_triggers(subject: Subject, results: list[Result], seed: int) -> list[str]:
    """A fault that no planned case shows without the other need not be named."""
    kernels, triggers = zip(*subject.faults, strict=True)
    if len(kernels) == 1:
        return list(triggers)
    failed = {result.case for result in results if result.status in FAILURES}
    with running(kernels, subject.dtype, [subject.check], seed) as run:
        alone = [one for one in run.results(*run.units) if one.status in FAILURES and one.case in failed]
    first, second = ({one.case for one in alone if one.backend == kernel.__name__} for kernel in kernels)
    shown = zip(triggers, (first - second, second - first), strict=True)
    return [trigger if own else "?" + trigger.replace("; ", "; ?") for trigger, own in shown]


def score(subject: Subject, seed: int = 0) -> Score:
    with running([subject.kernel], subject.dtype, [subject.check], seed) as run:
        results = list(run.results(*run.units))
        start = time.perf_counter()
        findings = diagnose(run, results)
        seconds = (time.perf_counter() - start) / max(len(findings), 1)
    triggers = shown_triggers(subject, results, seed)
    mistakes, count = list(mistakes_in(findings, triggers)), sum(one[:1] != "?" for one in triggers)
    causes = [f"{one.example.symptom}, {len(one.results)}: {one.needs}" for one in findings]
    return Score(subject.name, mistakes, causes, seconds, len(findings) == max(count, 1))


def together(*faults: Fault) -> Subject:
    kernel = type("Planted", tuple(fault.kernel for fault in faults), {})
    alone = [(fault.kernel, TRIGGERS[fault.name]) for fault in faults]
    return Subject("+".join(fault.name for fault in faults), kernel, alone, faults[0].dtype, faults[0].check)


def pairs() -> Iterator[tuple[Fault, Fault]]:
    """Neither may replace a step of the other, nor fail everywhere and so hide it."""
    for faults in by_twin(FAULTS).values():
        for first, second in itertools.combinations(faults, 2):
            steps = [{key for key in vars(one.kernel) if key[0] != "_"} for one in (first, second)]
            is_narrow = all(TRIGGERS[one.name][:1] not in ("", "?") for one in (first, second))
            if first.check == second.check and is_narrow and steps[0] & steps[1] <= {"forward"}:
                yield first, second


def subjects(kind: str, seed: int) -> list[Subject]:
    if kind in ("corpus", "pairs"):
        return [together(*own) for own in (pairs() if kind == "pairs" else zip(FAULTS))]
    drawn = (planted(seed * PLANTED + at, 1 if kind == "planted" else 2) for at in range(PLANTED))
    return [Subject(kernel.__name__, kernel, alone) for kernel, alone in drawn]


def score_at(kind: str, seed: int, position: int) -> Score:
    """A kernel that was put together cannot be sent to another process."""
    return score(subjects(kind, seed)[position], seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["corpus", "pairs", "planted", "planted-pairs"])
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-n", type=int, default=1, help="processes")
    parser.add_argument("--names", action="store_true", help="print each cause, and what is wrong with it")
    options = parser.parse_args()
    names = [subject.name for subject in subjects(options.kind, options.seed)]
    chosen = [at for at, name in enumerate(names) if any(fnmatchcase(name, glob) for glob in options.only)]
    scores = []
    with ProcessPoolExecutor(options.n) as pool:
        for one in pool.map(partial(score_at, options.kind, options.seed), chosen):
            scores += [one] if one.causes else []
            if options.names:
                verdict = "UNCAUGHT" if not one.causes else "WRONG" if one.mistakes else "right"
                lines = [f"{verdict} {one.name} ({one.seconds:.1f} s)", *one.causes, *one.mistakes]
                print("\n    ".join(lines), flush=True)
    seconds = sorted(one.seconds for one in scores)
    print(f"no planned case failed: {len(chosen) - len(scores)}")
    print(f"right: {sum(not one.mistakes for one in scores)} of {len(scores)}")
    print(f"as many findings as faults: {sum(one.is_apart for one in scores)} of {len(scores)}")
    print(f"seconds a finding: median {statistics.median(seconds):.1f}, most {seconds[-1]:.1f}")


if __name__ == "__main__":
    main()
