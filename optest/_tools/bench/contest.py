"""Checking and then timing the specs' `bench` cases."""

import gc
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from optest._backend.messages import Fetch, Reply
from optest._backend.stopwatch import run_timed
from optest._backend.target import Target
from optest._base.errors import UsageError
from optest._base.result import FAULTS, Outcome, Result
from optest._cases.generated import GeneratedCase
from optest._cases.plan import literal_cases
from optest._checks import Check, grad, output
from optest._checks.grad import submit_gradient
from optest._engine.evaluation import evaluate
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._oracle.oracle import Oracle
from optest._spec.model import Spec
from optest._tools.bench.measurement import Measurement, set_ratios
from optest._trace.arithmetic import Precision

SECONDS = 0.25  # Spent on timing each kernel.
_USUAL_DTYPE = "float32"
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def limit_threads(count: int | None) -> int:
    """Give each backend that starts after this `count` threads, or one for each core. Returns how many."""
    can_pin = hasattr(os, "sched_setaffinity")
    cores = sorted(os.sched_getaffinity(0)) if can_pin else range(os.cpu_count() or 1)
    count = len(cores) if count is None else count
    if not 1 <= count <= len(cores):
        raise UsageError(f"--threads takes 1 to {len(cores)}, the number of cores here, not {count}")
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))
    if can_pin:
        os.sched_setaffinity(0, cores[:count])  # XLA and ONNX Runtime read none of the variables.
    return count


def bench_cases(run: Run) -> list[GeneratedCase]:
    """Unless dtypes are named, each is in float32, or else in its first."""
    cases = []
    for glob in run.settings.ops or ["*"]:
        specs = [run.catalogue[op] for op in run.catalogue.matching([glob])]
        own = [case for spec in specs for case in _cases(spec, run.settings)]
        if not own:
            dtypes = f" in {' or '.join(run.settings.dtypes)}" if run.settings.dtypes else ""
            raise UsageError(f"nothing to time: no spec that matches {glob!r} has a `bench` case{dtypes}")
        cases += own
    return list({case.id: case for case in cases}.values())


def _cases(spec: Spec, settings: Settings) -> Iterator[GeneratedCase]:
    for entry in spec.bench:
        own = entry.dtypes or spec.dtypes
        for dtype in settings.dtypes or [_USUAL_DTYPE if _USUAL_DTYPE in own else own[0]]:
            yield from literal_cases(spec, entry, dtype) if dtype in own else ()


def measure(targets: list[Target], case: GeneratedCase, baseline: str) -> Iterator[Measurement]:
    """Every backend on one case, forward and then backward."""
    oracle, wrong = Oracle(case), set()

    def unless_wrong(planned: Result) -> Result | None:
        is_wrong = planned.backend in wrong
        return replace(planned, message="its forward kernel did not pass") if is_wrong else None

    for direction, check in ("forward", output.CHECK), ("backward", grad.CHECK):
        if not check.applies(case):
            continue
        rivals = []
        for target in targets:  # One at a time, so that no backend works while another is timed.
            (result,) = evaluate([oracle], [target], [check], unless_wrong)
            rivals.append(_timed(oracle, target, check, Measurement(result, direction)))
            if result.status in FAULTS:
                wrong.add(target.name)
        set_ratios(rivals, baseline)
        yield from rivals
    oracle.release()
    gc.collect()  # A trace has cycles, and at these sizes it holds gigabytes.


def _timed(oracle: Oracle, target: Target, check: Check, row: Measurement) -> Measurement:
    """Timing is a check too, since a kernel can still crash in it."""

    def ask(oracle: Oracle, target: Target) -> Fetch:
        procedure = partial(run_timed, SECONDS)
        if check.role.derive:
            return submit_gradient(oracle, target, procedure=procedure)
        return target.submit(oracle, procedure=procedure)

    def judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
        assert reply.timing
        outcome = check.judge(oracle, reply, precision)
        if outcome.status == "pass":
            row.fill(reply.timing)
        return outcome

    if row.result.status == "pass":
        (row.result,) = evaluate([oracle], [target], [replace(check, ask=ask, judge=judge)])
    return row
