"""Running a subject: its example, then the plan."""

from collections.abc import Iterator
from dataclasses import replace
from time import monotonic

from optest._backend.driver import Driver
from optest._backend.target import Target
from optest._base.errors import UsageError
from optest._base.result import DECLINED, FAILURES, Result
from optest._cases.case import CaseSource
from optest._cases.generated import GeneratedCase
from optest._cases.plan import NoSuchCall, plan
from optest._checks import grad, output
from optest._engine.evaluation import evaluate
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._oracle.oracle import Oracle
from optest._results.summary import Summary
from optest._spec.catalogue import Catalogue
from optest._tools.calls.faulty_reference import explained
from optest._tools.calls.subject import Subject

_MOST_FAILURES = 16  # Cases. They are enough to learn a cause from, and each costs many samples.
_NO_TIME = "max_time ran out"


class Trial:
    def __init__(self, subject: Subject, effort: str, max_time: float | None = None) -> None:
        if max_time is not None and not (isinstance(max_time, int | float) and max_time >= 0):
            raise UsageError(f"max_time takes a number of seconds, not {max_time!r}")
        self.subject, self.spec, self.max_time = subject, subject.spec, max_time
        settings = Settings(ops=[self.spec.op], effort=effort, checks=[output.CHECK.name, grad.CHECK.name])
        self.run = Run(
            settings, executors=[Driver(subject.backend())], catalogue=Catalogue.holding([self.spec])
        )
        self.summary = Summary()
        self.of_example: list[Result] = []
        self.generated: list[Result] = []

    @property
    def results(self) -> list[Result]:
        return self.of_example + self.generated

    def __iter__(self) -> Iterator[Result]:
        started, (target,) = monotonic(), self.run.targets
        cases, unlimited = self._cases(target), Driver(self.subject.backend(is_for_example=True))
        self.of_example = self._checked(self.subject.given_case(), Target(unlimited, self.run.catalogue))
        yield from self.of_example
        failures = 0
        for case in cases:
            is_late = self.max_time is not None and monotonic() - started >= self.max_time
            results = self._checked(case, target, is_late)
            self.generated += results
            yield from results
            failures += any(result.status in FAILURES for result in results)
            if failures >= _MOST_FAILURES:
                return

    def _cases(self, target: Target) -> list[GeneratedCase]:
        """The quick plan comes first, since it holds a little of everything."""
        spec, dtype = self.spec, self.subject.dtype.name
        domain, efforts = target.domain(spec.op, output.CHECK.role), ["quick", self.run.settings.effort]
        try:
            plans = [plan(spec, dtype, effort, 0, domain) for effort in dict.fromkeys(efforts)]
        except NoSuchCall as error:
            where = self.subject.written["where"]
            raise UsageError(
                f"no shapes were found that meet where={where!r}" if where else str(error)
            ) from None
        return list({case.id: case for cases in plans for case in cases}.values())

    def _checked(self, case: CaseSource, target: Target, is_late: bool = False) -> list[Result]:
        def preempt(due: Result) -> Result | None:
            return replace(due, message=_NO_TIME) if is_late else None

        oracle = Oracle(case)
        checks = self.run.checks if self.spec.grad_inputs else [output.CHECK]
        results = [self._read(case, one) for one in evaluate([oracle], [target], checks, preempt)]
        self.summary.add(results, oracle.shares)
        oracle.release()
        return results

    def _read(self, case: CaseSource, result: Result) -> Result:
        """Nobody said that empty tensors are taken, so either side may refuse a generated one."""
        is_empty = case.recipe and any(0 in shape for own in case.recipe.shapes.values() for shape in own)
        is_of_reference = (result.status, result.symptom) == ("error", "spec")
        if is_empty and (is_of_reference or "the kernel raised" in result.headline):
            who = "reference" if is_of_reference else "kernel"
            refusal = f"the {who} raises on an empty tensor"
            address = result.backend, result.op, result.case, result.dtype, result.check
            return Result(*address, "unsupported", result.properties, message=refusal, symptom=DECLINED)
        if is_of_reference:
            raise UsageError(explained(self.subject, case, result.message or ""))
        return result
