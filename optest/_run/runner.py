"""The one loop over cases and backends. Its unit of work is an op in a dtype."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from time import monotonic
from typing import NamedTuple, Self

from optest._backend.driver import Driver
from optest._backend.loading import load_backend
from optest._backend.messages import Executor
from optest._backend.supervisor import Supervisor
from optest._cases.goals import EFFORTS
from optest._cases.ids import parse_id
from optest._cases.planning import literal_recipes, plan
from optest._cases.recipe import Recipe
from optest._checks import all_checks
from optest._checks._target import Target
from optest._dtypes import dtype_name
from optest._errors import UsageError, unknown
from optest._result import FAILURES, Result, Verdict
from optest._run.settings import Settings
from optest._run.trial import LazyOracle, Trial
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec

CRASH_LIMIT = 20
_GIVEN_UP = f"given up after {CRASH_LIMIT} crashes and no pass"
_BATCH_SECONDS = 0.02

Preempt = Callable[[Result], Result | None]
Begun = tuple[LazyOracle, list[tuple[Trial, Result | None]]]  # A case's checks, each with what preempted it.


class Unit(NamedTuple):
    op: str
    dtype: str


class Runner:
    """Use it in a `with` block: it owns the backends' processes."""

    def __init__(self, settings: Settings, executors: Sequence[Executor] = ()) -> None:
        """`executors` stand in for the backends that the settings name."""
        self.settings = settings
        self.checks = _chosen_checks(settings)
        if settings.effort not in EFFORTS:
            raise UsageError(unknown("effort", settings.effort, EFFORTS))
        self._dtypes = [dtype_name(dtype) for dtype in settings.dtypes]
        with ExitStack() as stack:
            sources = list(dict.fromkeys(settings.backends))
            started = list(executors) or [self._start(source, stack) for source in sources]
            _read_ahead(settings.ops)
            own_specs = [path for executor in started for path in executor.coverage.specs]
            wanted = [*settings.ops, *(case.strip().partition("/")[0] for case in settings.cases)]
            self.catalogue = Catalogue([*settings.specs, *own_specs], wanted)
            self.targets = [
                Target(executor, self.catalogue, None if executors else sources[position])
                for position, executor in enumerate(started)
            ]
            self._check_names()
            self._named = self._named_cases()
            self.units = self._units()
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def planned(self, unit: Unit) -> list[Result]:
        """Every result that `run` will give, as `not_run`."""
        return [result for _, pending in self._work(unit) for _, result in pending]

    def run(self, unit: Unit, preempt: Preempt = lambda _: None) -> Iterator[Result]:
        """`preempt` sees each planned result, and may give its outcome so that the case is never sent."""
        crashes = {target: _Crashes() for target in self.targets}
        for batch in _batches(self._begun(unit, preempt, crashes)):
            for oracle, trials in batch:
                for trial, result in trials:
                    if result is None and crashes[trial.target].is_hopeless and not trial.gap:
                        result = trial.settle(Verdict("not_run", message=_GIVEN_UP))
                    result = result or self._finish(trial)
                    crashes[trial.target].note(oracle.recipe, result)
                    yield result
                oracle.release()

    def run_one(self, recipe: Recipe, dtype: str, target: Target, check: str) -> Result:
        """Any case, whether or not it is in the plan."""
        oracle = LazyOracle(recipe, dtype, self.settings.seed)
        trial = Trial(_pending(recipe, dtype, target, check), target, oracle)
        trial.begin()
        return self._finish(trial)

    def _start(self, source: str, stack: ExitStack) -> Executor:
        if self.settings.in_process:
            return Driver(load_backend(source))
        supervisor = Supervisor(source, self.settings.timeout)
        stack.callback(supervisor.close)
        return supervisor

    def _check_names(self) -> None:
        sources: dict[str, str | None] = {}
        for target in self.targets:
            if target.name in sources:
                raise UsageError(
                    f"{sources[target.name]} and {target.source} are both called {target.name!r}"
                )
            sources[target.name] = target.source

    def _named_cases(self) -> dict[Unit, list[Recipe]]:
        named = defaultdict(list)
        for case_id in dict.fromkeys(self.settings.cases):
            recipe, dtype = parse_id(self.catalogue, case_id)
            named[Unit(recipe.spec.op, dtype)].append(recipe)
        return named

    def _units(self) -> list[Unit]:
        ops = self.catalogue.matching(self.settings.ops or ["*"])
        if self._named:
            units = [unit for unit in self._named if unit.op in ops]
        else:
            units = [Unit(op, dtype) for op in ops for dtype in self.catalogue[op].all_dtypes]
        for op in dict.fromkeys(unit.op for unit in units):
            for target in self.targets:
                target.check_signatures(self.catalogue[op])
        return [unit for unit in units if not self._dtypes or unit.dtype in self._dtypes]

    def _work(self, unit: Unit) -> Iterator[tuple[Recipe, list[tuple[Target, Result]]]]:
        spec, settings = self.catalogue[unit.op], self.settings
        # One result says that a backend lacks an op that nobody asked for. Planning it would only cost time.
        lacking = [t for t in self.targets if not (t.kernel(unit.op) or settings.ops or settings.cases)]
        if lacking and (first := _first_recipe(spec, unit.dtype)):
            checks = [name for name in self.checks if all_checks()[name].applies(first, unit.dtype)][:1]
            yield first, [(t, _pending(first, unit.dtype, t, check)) for t in lacking for check in checks]
        if targets := [target for target in self.targets if target not in lacking]:
            for recipe in self._named.get(unit) or plan(spec, unit.dtype, settings.effort, settings.seed):
                checks = [name for name in self.checks if all_checks()[name].applies(recipe, unit.dtype)]
                yield (
                    recipe,
                    [(t, _pending(recipe, unit.dtype, t, check)) for t in targets for check in checks],
                )

    def _begun(self, unit: Unit, preempt: Preempt, crashes: dict[Target, "_Crashes"]) -> Iterator[Begun]:
        for recipe, pending in self._work(unit):
            oracle = LazyOracle(recipe, unit.dtype, self.settings.seed)
            trials = [(Trial(planned, target, oracle), preempt(planned)) for target, planned in pending]
            for trial, result in trials:
                if result is None and (trial.gap or not crashes[trial.target].is_hopeless):
                    trial.begin()
            yield oracle, trials

    def _finish(self, trial: Trial) -> Result:
        result = trial.finish()
        if result.status in (*FAILURES, "error"):
            result.repro = self._repro(result, trial.target)
        return result

    def _repro(self, result: Result, target: Target) -> str:
        options = [
            ("--backend", target.source or target.name),
            *(("--specs", path) for path in self.settings.specs),
        ]
        options += [("--case", result.case), ("--check", result.check)]
        options += [("--seed", str(self.settings.seed))] * bool(self.settings.seed)
        options += [("--timeout", f"{self.settings.timeout:g}")] * (result.status == "timeout")
        return shlex.join(["optest", "run", *(word for option in options for word in option)])


def _batches(cases: Iterable[Begun]) -> Iterator[list[Begun]]:
    """Each switch between our code and a backend's starts on cold caches, so small cases go together.

    The time that they took to begin bounds the memory that they hold. It never changes a result.
    """
    batch, deadline = [], monotonic() + _BATCH_SECONDS
    for case in cases:
        batch.append(case)
        if monotonic() > deadline:
            yield batch
            batch, deadline = [], monotonic() + _BATCH_SECONDS
    yield batch


class _Crashes:
    def __init__(self) -> None:
        self.shapes: set[str] = set()
        self.has_passed = False

    @property
    def is_hopeless(self) -> bool:
        return len(self.shapes) >= CRASH_LIMIT and not self.has_passed

    def note(self, recipe: Recipe, result: Result) -> None:
        self.has_passed |= result.status == "pass"
        if result.status in ("crash", "timeout"):
            self.shapes.add(repr(recipe.shapes))


def _pending(recipe: Recipe, dtype: str, target: Target, check: str) -> Result:
    return Result(target.name, recipe.spec.op, recipe.id(dtype), dtype, check, "not_run", recipe.properties)


def _first_recipe(spec: Spec, dtype: str) -> Recipe | None:
    entries = [entry for entry in spec.cases if dtype in (entry.dtypes or spec.dtypes)]
    return literal_recipes(spec, entries[0], dtype)[0] if entries else None


def _read_ahead(ops: Sequence[str]) -> None:
    """The first spec takes as long to read as a backend takes to start, so do both at once."""
    catalogue = Catalogue()
    catalogue.find(next((op for op in ops if op in catalogue.names), catalogue.names[0]))


def _chosen_checks(settings: Settings) -> list[str]:
    for name in settings.checks:
        if name not in all_checks():
            raise UsageError(unknown("check", name, all_checks()))
    default = [name for name, check in all_checks().items() if not getattr(check, "OPT_IN", False)]
    return [name for name in all_checks() if name in (settings.checks or default)]
