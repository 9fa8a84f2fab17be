"""Which specs to audit, and where their correct kernels come from."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from optest._audit.auditing import Audit, Outcome, Source
from optest._audit.kernels import backend_answer, spec_gradients, spec_outputs
from optest._backend.driver import Driver
from optest._backend.lifetime import die_with_parent
from optest._backend.loading import load_backend
from optest._backend.supervisor import Supervisor
from optest._cases.goals import EFFORTS
from optest._cases.planning import plan
from optest._checks import all_checks
from optest._checks._target import Target
from optest._dtypes import dtype_name
from optest._errors import UsageError, unknown
from optest._run.remote import worker_limit
from optest._run.settings import Settings
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec

_USUAL_DTYPES = ("float32", "float64")


class Auditor:
    def __init__(self, settings: Settings) -> None:
        """`settings.backends` may be empty."""
        if settings.effort not in EFFORTS:
            raise UsageError(unknown("effort", settings.effort, EFFORTS))
        self.settings, self.dtypes = settings, [dtype_name(dtype) for dtype in settings.dtypes]
        self.supervisors = [Supervisor(source, settings.timeout) for source in settings.backends]
        try:
            own_specs = [path for supervisor in self.supervisors for path in supervisor.coverage.specs]
            self.catalogue = Catalogue([*settings.specs, *own_specs])
            self.named = [Target(supervisor, self.catalogue) for supervisor in self.supervisors]
            self.numpy = Target(Driver(load_backend("numpy")), self.catalogue)
            self.ops = self._ops()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        for supervisor in self.supervisors:
            supervisor.close()

    def run(self, workers: int = 0) -> Iterator[list[Outcome]]:
        """The outcomes of each op in turn."""
        workers = min(workers, len(self.ops), worker_limit(t.coverage for t in self.named) or workers)
        if workers < 2:
            yield from map(self.audit, self.ops)
            return
        self.close()  # Leave the device to the workers.
        pool = ProcessPoolExecutor(
            workers, multiprocessing.get_context("spawn"), die_with_parent, (os.getpid(),)
        )
        try:
            yield from pool.map(partial(_audit_in_worker, self.settings), self.ops)
        finally:
            pool.shutdown(cancel_futures=True)

    def audit(self, op: str) -> list[Outcome]:
        spec, settings, outcomes = self.catalogue[op], self.settings, []
        for dtype in self._dtypes_of(spec):
            planned = plan(spec, dtype, settings.effort, settings.seed)
            for check in ("output", "grad"):
                if recipes := [recipe for recipe in planned if all_checks()[check].applies(recipe, dtype)]:
                    outcomes += Audit(recipes, dtype, check, settings.seed, self._sources(spec, check)).run()
        return outcomes

    def _ops(self) -> list[str]:
        catalogue, globs = self.catalogue, self.settings.ops
        ops = catalogue.matching(globs) if globs else sorted(catalogue.own) or catalogue.names
        if not (ops := [op for op in ops if self._dtypes_of(catalogue[op])]):
            raise UsageError(f"nothing to audit: no op selected has cases in {' or '.join(self.dtypes)}")
        for target in self.named:
            for op in ops:
                target.check_signatures(catalogue[op])
        return ops

    def _dtypes_of(self, spec: Spec) -> list[str]:
        chosen = [dtype for dtype in spec.all_dtypes if dtype in (self.dtypes or _USUAL_DTYPES)]
        return chosen if chosen or self.dtypes else spec.all_dtypes

    def _sources(self, spec: Spec, check: str) -> list[Source]:
        named = [Source(f"backend {t.name}", partial(backend_answer, t), "error") for t in self.named]
        # A user's spec may share no more than its name with the built-in op.
        is_own = spec.op in self.catalogue.own
        numpy = Source("backend numpy", partial(backend_answer, self.numpy), "drop" if is_own else "error")
        if check == "grad":
            return [*named, numpy, Source("the numeric gradient", spec_gradients, "skip")]
        if spec.random:
            return [*named, numpy, Source("the kernel made from the spec", spec_outputs, "skip")]
        return [Source("the rounded reference", spec_outputs, "skip"), *named]


_worker_auditor = cache(Auditor)


def _audit_in_worker(settings: Settings, op: str) -> list[Outcome]:
    return _worker_auditor(settings).audit(op)
