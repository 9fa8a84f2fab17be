"""`evaluate`: the one loop over cases, backends and checks, behind every door."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from optest._backend.messages import Fetch, Reply, Role
from optest._backend.target import Target
from optest._base.accounts import Bill, Seconds
from optest._base.errors import SpecFault, UsageError
from optest._base.process import keep_memory_warm
from optest._base.result import CRASH_LIMIT, FAILURES, GIVEN_UP, OUTCOME_KEYS, CheckEnded, Outcome, Result
from optest._cases.case import CaseSource
from optest._checks import Check
from optest._checks._outcomes import combined, faults_in
from optest._oracle.oracle import Oracle
from optest._trace.arithmetic import FULL, Precision

_BATCH_SECONDS = 0.02  # To begin its cases.
_SLOW_SECONDS = 0.1  # To finish them.

Preempt = Callable[[Result], Result | None]


class Recording(NamedTuple):
    """Answers that were given elsewhere, as by another program or a mutant, in a backend's place."""

    name: str
    reply_to: Callable[[Check, Oracle], Reply]
    declared: Precision = FULL

    def precision(self, op: str, role: Role) -> Precision:
        return self.declared


def evaluate(
    cases: Iterable[CaseSource | Oracle],
    backends: Sequence[Target | Recording],
    checks: Sequence[Check],
    preempt: Preempt = lambda _: None,
    is_waived: Callable[[Result], bool] = lambda _: False,
    is_timed: bool = False,
) -> Iterator[Result]:
    """A result for each case, backend and check that applies, in that order.

    A caller that has more to do with a case passes its oracle, which then keeps what is worked out.
    `preempt` sees each result that a backend covers while it is still `not_run`, and may return the
    result to give, so that the case is never sent.
    """
    keep_memory_warm()
    crashes = {backend.name: _Crashes(is_waived) for backend in backends}

    def begin(case: CaseSource | Oracle) -> tuple[CaseSource | Oracle, Oracle, list[_Trial]]:
        oracle = case if isinstance(case, Oracle) else Oracle(case)
        own = [check for check in checks if check.applies(oracle.source)]
        trials = [_Trial(oracle, backend, check, preempt) for backend in backends for check in own]
        for trial in trials:
            if trial.is_open and not crashes[trial.backend.name].gives_up(trial.result):
                trial.begin()
        return case, oracle, trials

    for batch in _batches(map(begin, cases)):
        for case, oracle, trials in batch:
            for trial in trials:
                record = crashes[trial.backend.name]
                if trial.is_open and record.gives_up(trial.result):
                    trial.settle(Outcome("not_run", message=GIVEN_UP))
                elif trial.is_open:
                    trial.finish()
                    trial.result.seconds = trial.seconds if is_timed else None
                record.note(oracle.source, trial.result)
                yield trial.result
            if oracle is not case:
                oracle.release()


class _Trial:
    """One check of one case on one backend, in two steps so that calls can travel together."""

    def __init__(self, oracle: Oracle, backend: Target | Recording, check: Check, preempt: Preempt) -> None:
        self.oracle, self.backend, self.check = oracle, backend, check
        case, self.is_open = oracle.source, True
        address = backend.name, case.spec.op, case.id, case.dtype, check.name
        self.result = Result(*address, "not_run", case.properties)
        self._relaxed: list[str] = []
        self._bill = Bill()
        self._asked: list[Any] = []  # For each variant, what judges its reply, or else its outcome.
        self._variants: Mapping[str, Target | Recording] = {case.spec.op: backend}
        gaps: list[str | None] = [None]
        if isinstance(backend, Target):
            self._variants = variants = backend.variants(case.spec.op, check.role)
            gaps = [variant.gap(case.spec, case.dtype, check.role) for variant in variants.values()]
        if all(gaps):
            self.settle(Outcome("unsupported", message=gaps[0]))
        elif known := preempt(self.result):
            self.result, self.is_open = known, False

    @property
    def seconds(self) -> Seconds:
        return {account: round(abs(amount), 6) for account, amount in self._bill.seconds.items()}

    def begin(self) -> None:
        with self._bill:
            self._asked = [_outcome_if_ended(partial(self._ask, one)) for one in self._variants.values()]

    def finish(self) -> None:
        if not self._asked:
            self.begin()
        with self._bill:
            outcomes = [one if isinstance(one, Outcome) else _outcome_if_ended(one) for one in self._asked]
        outcome = outcomes[0] if len(outcomes) == 1 else self._of_all_variants(outcomes)
        if outcome.status != "unsupported":
            self.result.relaxed = list(dict.fromkeys(self._relaxed)) or None
        if outcome.status in ("pass", *FAILURES):
            self.result.empty = self.oracle.is_empty or None
        self.settle(outcome)

    def settle(self, outcome: Outcome) -> None:
        for key in OUTCOME_KEYS:
            setattr(self.result, key, getattr(outcome, key))
        self.is_open, self._asked = False, []

    def _ask(self, backend: Target | Recording) -> Callable[[], Outcome]:
        oracle, role, result = self.oracle, self.check.role, self.result
        precision = backend.precision(result.op, role)
        self._relaxed += precision.relaxations(result.dtype)
        if isinstance(backend, Recording):
            return partial(self._judge, partial(backend.reply_to, self.check, oracle), precision)
        backend.require(oracle.case, role)
        self._relaxed += backend.relaxations(oracle.case, role)
        return partial(self._judge, self.check.ask(oracle, backend), precision)

    def _judge(self, fetch: Fetch, precision: Precision) -> Outcome:
        reply = fetch()
        self._relaxed += reply.relaxed
        return self.check.judge(self.oracle, reply, precision)

    def _of_all_variants(self, outcomes: list[Outcome]) -> Outcome:
        named = zip(self._variants, outcomes, strict=True)
        faults = [
            fault for name, outcome in named for fault in faults_in(outcome, f"in the kernel for {name}")
        ]
        return combined(
            faults or [outcome for outcome in outcomes if outcome.status != "unsupported"] or outcomes
        )


@np.errstate(all="ignore")
def _outcome_if_ended(step: Callable[[], Any]) -> Any:
    """What a step of a check returns, or the outcome that ends the check in it."""
    try:
        return step()
    except CheckEnded as ended:
        return ended.outcome
    except SpecFault as fault:
        return Outcome("error", "spec", str(fault))
    except UsageError:
        raise
    except (Exception, SystemExit):
        return Outcome("error", "optest", f"a fault in optest:\n{traceback.format_exc(-4)}")


def _batches(begun: Iterable[Any]) -> Iterator[list[Any]]:
    """Each switch between our code and a backend's starts on cold caches, so small cases go together.

    The time that they took to begin bounds the memory that they hold. Slow kernels get few at once, so that
    a run can stop when it is due to. Neither ever changes a result.
    """
    batch, most, deadline = [], 1.0, monotonic() + _BATCH_SECONDS
    for case in begun:
        batch.append(case)
        if (now := monotonic()) > deadline or len(batch) >= most:
            yield batch
            most = len(batch) * min(4, _SLOW_SECONDS / (monotonic() - now + 1e-9))
            batch, deadline = [], monotonic() + _BATCH_SECONDS
    yield batch


class _Crashes:
    def __init__(self, is_waived: Callable[[Result], bool]) -> None:
        self.is_waived = is_waived
        self.shapes: set[str] = set()
        self.has_passed = self.has_failed = False

    def gives_up(self, due: Result) -> bool:
        """Where waived crashes leave the run green, only a case whose own crash would be waived too."""
        if len(self.shapes) < CRASH_LIMIT or self.has_passed:
            return False
        return self.has_failed or self.is_waived(
            replace(due, status=self.last.status, symptom=self.last.symptom)
        )

    def note(self, case: CaseSource, result: Result) -> None:
        self.has_passed |= result.status == "pass"
        if result.status in ("crash", "timeout"):
            self.shapes.add(repr(case.recipe.shapes) if case.recipe else case.id)
            self.last = result
            self.has_failed |= not self.is_waived(result)
