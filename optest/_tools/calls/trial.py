"""Running a subject: its example, then the plan."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from time import monotonic
from typing import Any

from optest._backend.api import Backend
from optest._backend.driver import Driver
from optest._backend.target import Target
from optest._base.errors import UsageError
from optest._base.result import DECLINED, FAILURES, Result, Status
from optest._cases.case import CaseSource
from optest._cases.outlines import shapes_of
from optest._checks import _sampled, all_checks, grad, grad2, jvp, output
from optest._engine.evaluation import evaluate
from optest._engine.run import Run
from optest._engine.settings import Settings, chosen_checks
from optest._oracle.oracle import Oracle
from optest._results.summary import Summary
from optest._spec.catalogue import Catalogue
from optest._tools.calls import excuses
from optest._tools.calls.cases import cases_of
from optest._tools.calls.faulty_reference import explained
from optest._tools.calls.subject import Subject

_MOST_WHOLE = 1 << 22  # Elements in the inputs of a case. Past it, a sample of rows is judged.
_SAMPLED = "large cases were judged on a sample of rows"
_MOST_FAILURES = 16  # Cases. They are enough to learn a cause from, and each costs many samples.


class Trial:
    def __init__(
        self, subject: Subject, effort: str, max_time: float | None = None, checks: Any = None
    ) -> None:
        if max_time is not None and not (isinstance(max_time, int | float) and max_time >= 0):
            raise UsageError(f"max_time takes a number of seconds, not {max_time!r}")
        self.subject, self.spec = subject, subject.spec
        self.deadline = monotonic() + (math.inf if max_time is None else max_time)
        self.named = _named(checks)
        checks = self.named or [output.CHECK.name, *([grad.CHECK.name] if self.spec.grad_inputs else [])]
        settings, catalogue = Settings(checks=checks, effort=effort), Catalogue.holding([self.spec])
        self.run = Run(settings, executors=[Driver(subject.backend())], catalogue=catalogue)
        self.summary = Summary()
        self.of_example: list[Result] = []
        self.generated: list[Result] = []

    @property
    def results(self) -> list[Result]:
        return self.of_example + self.generated

    @property
    def is_late(self) -> bool:
        return monotonic() >= self.deadline

    def __iter__(self) -> Iterator[Result]:
        (target,) = self.run.targets
        unlimited = self._target(self.subject.backend(is_for_example=True))
        self.of_example = self._checked(self.subject.given_case(), unlimited)
        yield from self.of_example
        failures = 0
        for case in cases_of(
            self.subject, self.run.settings.effort, target.domain(self.spec.op, output.CHECK.role)
        ):
            results = self._checked(case, target, self.is_late)
            self.generated += results
            yield from results
            failures += any(result.status in FAILURES for result in results)
            if failures >= _MOST_FAILURES:
                return

    def is_large(self, case: CaseSource) -> bool:
        shapes = case.recipe.shapes if case.recipe else shapes_of(case.load().inputs)
        size = sum(math.prod(shape) for own in shapes.values() for shape in own)
        return size > _MOST_WHOLE and not self.spec.grad_reference

    def _target(self, backend: Backend) -> Target:
        return Target(Driver(backend), self.run.catalogue)

    @cached_property
    def _as_written(self) -> Target:
        return self._target(self.subject.reference_backend())

    def _checked(self, case: CaseSource, target: Target, is_late: bool = False) -> list[Result]:
        def preempt(due: Result) -> Result | None:
            return replace(due, message="max_time ran out") if is_late else None

        oracle = Oracle(case)
        checks = [check for check in self.run.checks if self.spec.grad_inputs or check is output.CHECK]
        if self.is_large(case):
            checks = [_sampled.in_place_of(check) for check in checks]
        results, shares = list(evaluate([oracle], [target], checks, preempt)), dict(oracle.shares)
        results = [self._read(oracle, result) for result in results]
        self.summary.add(results, shares)
        if self.is_large(case) and _SAMPLED not in self.summary.notes:
            self.summary.notes.append(_SAMPLED)
        oracle.release()
        return results

    def _read(self, oracle: Oracle, result: Result) -> Result:
        """Nobody said that empty tensors are taken, so either side may refuse a generated one."""
        recipe, is_of_reference = oracle.source.recipe, (result.status, result.symptom) == ("error", "spec")
        is_empty = recipe and any(0 in shape for own in recipe.shapes.values() for shape in own)
        if is_empty and (is_of_reference or "the kernel raised" in result.headline):
            who = "reference" if is_of_reference else "kernel"
            return _unchecked(result, "unsupported", f"the {who} raises on an empty tensor", DECLINED)
        if is_of_reference:
            raise UsageError(explained(self.subject, oracle.source, result.message or ""))
        if excuses.may_be_excused(result) and not self.is_large(oracle.source):
            (own,) = evaluate([oracle], [self._as_written], [all_checks()[result.check]])
            if excuses.is_excused(result, own):
                return _unchecked(result, "inconclusive", excuses.REASON)
        return result


def _named(checks: Any) -> list[str]:
    if checks is None:
        return []
    names = [checks] if isinstance(checks, str) else checks
    if not (isinstance(names, list | tuple | set) and names and all(isinstance(one, str) for one in names)):
        raise UsageError(f'checks takes names, such as ["output", "grad", "jvp", "grad2"], not {checks!r}')
    among = {check.name: check for check in (output.CHECK, grad.CHECK, jvp.CHECK, grad2.CHECK)}
    return [check.name for check in chosen_checks(list(names), among)]


def _unchecked(result: Result, status: Status, message: str, symptom: str | None = None) -> Result:
    address = result.backend, result.op, result.case, result.dtype, result.check
    return Result(*address, status, result.properties, message=message, symptom=symptom)
