"""Which specs to audit, and where their correct kernels come from."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial

from optest._backend.driver import Driver
from optest._backend.lookup import load_backend
from optest._backend.target import Target
from optest._base.dtypes import DEFAULT_DTYPES, FLOATS
from optest._base.errors import UsageError
from optest._cases.domain import with_dtypes
from optest._checks import Check, grad, grad2, jvp, output
from optest._engine.pool import spread
from optest._engine.run import Run
from optest._engine.schedule import Unit
from optest._engine.settings import chosen_checks
from optest._spec.catalogue import stated_dtypes
from optest._spec.model import Spec
from optest._tools.audit.derivatives import spec_derivatives
from optest._tools.audit.kernels import backend_answer, spec_gradients, spec_outputs
from optest._tools.audit.mutants import Audit, Fate, KernelSource

_AUDITED = (output.CHECK, grad.CHECK, jvp.CHECK, grad2.CHECK)


def ops_to_audit(run: Run) -> list[str]:
    chosen_checks(run.settings.checks, {check.name: check for check in _AUDITED})  # Refuses any other.
    catalogue, globs = run.catalogue, run.settings.ops
    ops = catalogue.matching(globs) if globs else sorted(catalogue.own) or catalogue.names
    if not (ops := [op for op in ops if _dtypes_of(run, catalogue[op])]):
        raise UsageError(f"nothing to audit: no op selected has cases in {' or '.join(run.settings.dtypes)}")
    return ops


def audit(run: Run, ops: Sequence[str], workers: Sequence[str]) -> Iterator[list[Fate]]:
    """The fates of each op, as it is finished."""
    if not workers:
        yield from (list(_fates(run, op)) for op in ops)
        return
    unfinished: dict[str, list[str]] = {op: [] for op in ops}
    with closing(spread(run, _fate_lines, ops, workers)) as deliveries:
        for op, lines, stage in deliveries:
            unfinished[op] = [] if stage == "lost" else unfinished[op] + lines
            if stage == "done":
                yield [Fate(**json.loads(line)) for line in unfinished.pop(op)]
    if unfinished:
        raise UsageError(f"workers were lost, so these were not audited: {', '.join(unfinished)}")


def _fate_lines(run: Run, op: str) -> Iterator[str]:
    return (json.dumps(asdict(fate)) for fate in _fates(run, op))


def _fates(run: Run, op: str) -> Iterator[Fate]:
    spec = run.catalogue[op]
    for dtype in _dtypes_of(run, spec):
        planned = run.cases(Unit(op, dtype), domains=[with_dtypes(spec, _named_dtypes(run, spec))])
        for check in (check for check in _AUDITED if _is_wanted(run, op, check)):
            if cases := [case for case in planned if check.applies(case)]:
                yield from Audit(cases, check, _sources(run, spec, check)).run()


def _is_wanted(run: Run, op: str, check: Check) -> bool:
    if run.settings.checks:
        return check.name in run.settings.checks
    return check.is_default or any(target.has_own(op, check.role) for target in run.targets)


def _named_dtypes(run: Run, spec: Spec) -> Sequence[str]:
    """An optional one counts only if the selection, or a user's own spec, names it."""
    if spec.op not in run.catalogue.own:
        return run.settings.dtypes
    inherited = set(spec.all_dtypes).difference(stated_dtypes(spec))
    return [*run.settings.dtypes, *stated_dtypes(spec), *spec.optional_dtypes - inherited]


def _dtypes_of(run: Run, spec: Spec) -> list[str]:
    usual = FLOATS.keys() & {*DEFAULT_DTYPES, *_named_dtypes(run, spec)}
    chosen = [dtype for dtype in spec.all_dtypes if dtype in (run.settings.dtypes or usual)]
    return chosen if chosen or run.settings.dtypes else spec.all_dtypes


def _sources(run: Run, spec: Spec, check: Check) -> list[KernelSource]:
    named = [KernelSource(f"backend {t.name}", partial(backend_answer, t), "error") for t in run.targets]
    if check in (jvp.CHECK, grad2.CHECK):
        return [*named, KernelSource("the reference's derivatives", spec_derivatives, "skip")]
    # A user's spec may share no more than its name with the built-in op.
    is_own = spec.op in run.catalogue.own
    target = Target(Driver(load_backend("numpy")), run.catalogue)
    numpy = KernelSource("backend numpy", partial(backend_answer, target), "drop" if is_own else "error")
    if check.role.derive:
        return [*named, numpy, KernelSource("the numeric gradient", spec_gradients, "skip")]
    if spec.random:
        return [*named, numpy, KernelSource("the kernel made from the spec", spec_outputs, "skip")]
    return [KernelSource("the rounded reference", spec_outputs, "skip"), *named]
