"""Checking and then timing the specs' `bench` cases."""

import os
from collections.abc import Iterator
from typing import Any

from optest._bench.measurement import Measurement, set_ratios
from optest._cases.drawing import draw_case
from optest._cases.planning import literal_recipes
from optest._cases.recipe import Recipe
from optest._checks import grad, output
from optest._checks._target import Target
from optest._dtypes import dtype_name
from optest._errors import UsageError
from optest._oracle.oracle import Oracle
from optest._result import Verdict
from optest._run.judging import outcome_of
from optest._run.runner import Runner

SECONDS = 0.25  # Spent on timing each kernel.
FORWARD, BACKWARD = "forward", "backward"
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


def bench_cases(runner: Runner) -> list[tuple[Recipe, str]]:
    """Each selected case with its dtype. Unless dtypes are named, that is float32, or else its first."""
    cases = []
    for op in runner.catalogue.matching(runner.settings.ops or ["*"]):
        spec = runner.catalogue[op]
        for entry in spec.bench:
            own = entry.dtypes or spec.dtypes
            usual = _USUAL_DTYPE if _USUAL_DTYPE in own else own[0]
            for dtype in dict.fromkeys(map(dtype_name, runner.settings.dtypes or [usual])):
                if dtype in own:
                    cases += [(recipe, dtype) for recipe in literal_recipes(spec, entry, dtype)]
    return cases


def measure(targets: list[Target], recipe: Recipe, dtype: str, baseline: str) -> Iterator[Measurement]:
    """Every backend on one case, forward and then backward."""
    is_covered = any(not target.gap(recipe.spec, dtype, gradient=False) for target in targets)
    oracle = Oracle(draw_case(recipe, dtype, seed=0)) if is_covered else None
    wrong: set[str] = set()
    for direction in (FORWARD, BACKWARD) if grad.applies(recipe, dtype) else (FORWARD,):
        rivals = []
        for target in targets:
            row = Measurement(target.name, recipe.spec.op, recipe.id(dtype), dtype, direction, "not_run")
            if gap := target.gap(recipe.spec, dtype, direction == BACKWARD):
                row.status, row.message = "unsupported", gap
            elif target.name in wrong:
                row.message = "its forward kernel did not pass"
            elif oracle:
                verdict = outcome_of(_check_and_time, oracle, target, row)
                row.status, row.message = verdict.status, verdict.message
            if row.status != "pass":
                wrong.add(target.name)
            rivals.append(row)
        set_ratios(rivals, baseline)
        yield from rivals


def _check_and_time(oracle: Oracle, target: Target, row: Measurement) -> Verdict:
    verdict = (grad if row.direction == BACKWARD else output).begin(oracle, target)()
    if verdict.status == "pass":
        details: dict[str, Any] = {}
        if row.direction == BACKWARD:
            details = {"cotangents": grad.surface_of(oracle).cotangents, "needs": oracle.case.differentiable}
        timing = target.send(oracle, time_for=SECONDS, **details).timing
        assert timing
        row.fill(timing)
    return verdict
