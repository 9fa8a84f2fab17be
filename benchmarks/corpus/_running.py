"""Corpus kernels under optest, in this process."""

from collections import defaultdict
from contextlib import contextmanager
from unittest.mock import patch

from optest._backend.driver import Driver
from optest._checks import _big_cases, huge
from optest._engine.run import Run
from optest._engine.settings import Settings

from ._entries import BIG_BYTES, OFFSET_LIMIT


def by_twin(faults):
    """The faults of each twin in each dtype: kernels that can share one oracle."""
    groups = defaultdict(list)
    for fault in faults:
        groups[fault.twin, fault.dtype].append(fault)
    return groups


@contextmanager
def running(kernels, dtype, checks, seed, **selection):
    settings = Settings(ops=(kernels[0].op,), dtypes=(dtype,), checks=checks, seed=seed, **selection)
    with (
        patch.object(huge, "ELEMENTS", OFFSET_LIMIT),
        patch.object(_big_cases, "MOST_BYTES", BIG_BYTES),
        Run(settings, executors=[Driver(kernel.backend(dtype)) for kernel in kernels]) as run,
    ):
        yield run


def first_failures(twin, dtype, faults, seed=0, with_twin=True, cases=()):
    """By kernel name, the first result that fails. A fault counts only in its own check.

    `cases` are ids, to run in place of the plan of standard effort.
    """
    checks = {fault.name: {fault.check} for fault in faults}
    if with_twin:
        checks[twin.__name__] = {"output", "grad"}.union(*checks.values())
    kernels = [fault.kernel for fault in faults]
    if with_twin:
        kernels.insert(0, twin)
    wanted = tuple(set().union(*checks.values()))
    failures, passed = {}, set()

    def preempt(planned):
        is_wanted = planned.backend not in failures and planned.check in checks[planned.backend]
        return None if is_wanted else planned

    with running(kernels, dtype, wanted, seed, cases=tuple(cases)) as run:
        for result in run.evaluate(*run.units, preempt):
            if result.status == "error":
                raise RuntimeError(f"{result.case}: {result.message}")
            if result.status == "pass":
                passed.add(result.backend)
            if result.status == "fail":
                failures.setdefault(result.backend, result)
            if len(failures) == len(kernels):
                break
    if idle := checks.keys() - passed - failures.keys():
        raise RuntimeError(f"nothing was checked for {', '.join(sorted(idle))} in {dtype}")
    return failures
