"""A run: started backends, the cases that its settings select, and its waivers."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product, zip_longest
from typing import Any, Self

from optest._backend.driver import Driver
from optest._backend.lookup import load_backend
from optest._backend.messages import FORWARD, Executor, Role
from optest._backend.supervisor import Supervisor
from optest._backend.target import Target
from optest._base.dtypes import DEFAULT_DTYPES
from optest._base.errors import UsageError
from optest._base.result import FAULTS, Result
from optest._base.text import repeated
from optest._cases.domain import EVERYTHING, Domain
from optest._cases.generated import GeneratedCase
from optest._cases.plan import NoSuchCall, literal_cases, opening, plan
from optest._checks import Check, Planner, all_checks
from optest._engine.evaluation import Preempt, evaluate
from optest._engine.named_cases import NamedCases, can_match, ops_of, unmatched
from optest._engine.schedule import GLANCE_CASES, Clock, Reach, Unit
from optest._engine.settings import Settings, chosen_checks
from optest._results.record import describe_environment
from optest._results.verdict import FAILED, WARNING, Problem
from optest._results.waivers import Waivers, unwaived
from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec

ENDED_BADLY = "failed as it shut down"


class Run:
    """Use it in a `with` block: it owns the backends' processes."""

    def __init__(
        self,
        settings: Settings,
        waivers: Waivers | None = None,
        executors: Sequence[Executor] = (),
        catalogue: Catalogue | None = None,
    ) -> None:
        """`executors` and `catalogue` stand in for the backends and the specs that the settings name."""
        self.settings = settings
        self.worker_problems: list[Problem] = []  # What other processes of this run met as they ended.
        self._clock = Clock(settings.max_time)
        self._chosen = chosen_checks(settings.checks, all_checks())
        with ExitStack() as stack:
            sources = [] if executors else list(dict.fromkeys(settings.backends))
            started = executors or [self._start(source, stack) for source in sources]
            if sources:
                _read_ahead(settings.ops)
            own_specs = [path for executor in started for path in executor.coverage.specs]
            wanted = [*settings.ops, *map(ops_of, settings.cases)]
            self.catalogue = catalogue or Catalogue([*settings.specs, *own_specs], wanted)
            named = zip_longest(started, sources)
            self.targets = [Target(executor, self.catalogue, source) for executor, source in named]
            for target in self.targets:
                if (first := self.target(target.name)) is not target:
                    raise UsageError(f"{first.source} and {target.source} are both called {target.name!r}")
            self.waivers = (waivers or Waivers()).within(settings.effort, self.environment["backends"])
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()

    def shut_down(self) -> list[Problem]:
        """End the backends' processes, one of which may only now show that its memory was corrupted."""
        problems = list(self.worker_problems)
        for target in self.targets:
            for ending in target.executor.shut_down():
                waiver = self.waivers.for_shutdown(target.name)
                text = f"{target.name} {ENDED_BADLY}: {ending}"
                problems.append(
                    Problem(f"waived ({waiver.reason}): {text}", WARNING) if waiver else Problem(text, FAILED)
                )
        return list(dict.fromkeys(problems))

    def target(self, name: str) -> Target:
        return next(target for target in self.targets if target.name == name)

    @property
    def environment(self) -> dict[str, Any]:
        return describe_environment((target.name, target.coverage.environment) for target in self.targets)

    @cached_property
    def checks(self) -> list[Check]:
        """Those that any backend gets for any op."""
        roles = {role for target in self.targets for _, role in target.coverage.kernels}
        return [
            check
            for check in all_checks().values()
            if check in self._chosen or (self._follows_kernels(check) and check.role.name in roles)
        ]

    def checks_of(self, target: Target, op: str) -> list[Check]:
        return [check for check in self.checks if check in self._chosen or target.has_own(op, check.role)]

    def _follows_kernels(self, check: Check) -> bool:
        """A default run leaves no kernel that a backend has registered unchecked."""
        return not self.settings.checks and check.role is not FORWARD

    def _trials(self, units: Iterable[Unit]) -> Iterator[tuple[Unit, Target, Check]]:
        for unit, target in product(units, self.targets):
            yield from ((unit, target, check) for check in self.checks_of(target, unit.op))

    @cached_property
    def units(self) -> list[Unit]:
        """A kernel that cannot be called is refused here, before any work is done."""
        ops = self.catalogue.matching(self.settings.ops or ["*"])
        planned = dict.fromkeys(filter(self._is_planned, ops))
        units = [Unit(op, dtype) for op, dtype in self._named.spelt if op in ops]
        units += [Unit(op, dtype) for op in planned for dtype in self.dtypes_of(self.catalogue[op])]
        units = list(dict.fromkeys(units))
        for unit, target, check in self._trials(units):
            for variant in target.variants(unit.op, check.role).values():
                variant.check_signatures(self.catalogue[unit.op], check.role)
        units = [unit for unit in units if not self.settings.dtypes or unit.dtype in self.settings.dtypes]
        for unit, target, check in self._trials(unit for unit in units if unit.op in planned):
            for domain in set(self._domains(target, unit, check.role)) - {EVERYTHING}:
                try:
                    plan(self.catalogue[unit.op], unit.dtype, "quick", 0, domain)
                except NoSuchCall as error:
                    raise UsageError(f"backend {target.name}, {unit.dtype}: {error}") from None
        for glob in self._named.globs:
            ids = (id_ for unit in units if can_match(glob, unit.op) for id_ in self._planned_ids(unit))
            if not any(fnmatchcase(case_id, glob) for case_id in ids):
                raise unmatched(glob)
        return units

    def _is_planned(self, op: str) -> bool:
        return not self.settings.cases or self._named.may_match(op)

    def _planned_ids(self, unit: Unit) -> Iterator[str]:
        for _, target, check in self._trials([unit]):
            yield from (
                case.id for case in self.cases(unit, check.cases, self._domains(target, unit, check.role))
            )

    def dtypes_of(self, spec: Spec) -> list[str]:
        """An optional one counts only if the selection, or a kernel for this op, names it."""
        kernels = [one.kernel(spec.op) for t in self.targets for one in t.variants(spec.op, FORWARD).values()]
        named = {*self.settings.dtypes, *(name for one in kernels if one for name in one.options.dtypes)}
        return [
            name for name in spec.all_dtypes if name in DEFAULT_DTYPES or name in named
        ] or spec.all_dtypes

    def cases(
        self,
        unit: Unit,
        planner: Planner = None,
        domains: Iterable[Domain] = (EVERYTHING,),
        reach: Reach = Reach.WHOLE,
    ) -> list[GeneratedCase]:
        """`planner` is a check's own. An op with a kernel under several names may have several domains."""
        spec, settings = self.catalogue[unit.op], self.settings
        planned: list[GeneratedCase] = []
        for domain in domains if self._is_planned(unit.op) else ():
            if not planner:
                extent = plan if reach == Reach.WHOLE else opening
                planned += extent(spec, unit.dtype, settings.effort, settings.seed, domain)
            elif reach == Reach.WHOLE:
                planned += planner(spec, unit.dtype, settings.seed, domain)
        if settings.cases:
            planned = [*self._named.spelt.get(unit, ()), *self._named.matching(planned)]
        cases = list({case.id: case for case in planned}.values())
        return cases[:GLANCE_CASES] if reach == Reach.GLANCE else cases

    def covers(self, target: Target, unit: Unit, role: Role) -> bool:
        variants = target.variants(unit.op, role).values()
        return not all(variant.gap(self.catalogue[unit.op], unit.dtype, role) for variant in variants)

    def is_covered(self, unit: Unit) -> bool:
        return any(self.covers(target, unit, check.role) for _, target, check in self._trials([unit]))

    def results(
        self, unit: Unit, earlier: Iterable[Result] = (), reach: Reach = Reach.WHOLE
    ) -> Iterator[Result]:
        """With waivers applied. What is finished is not run again. If time runs out, the last says so."""
        known = {result.key: result for result in map(unwaived, earlier)}

        def preempt(due: Result) -> Result | None:
            return self.waivers.skipped(due) or known.get(due.key) or self._clock.stopped(due)

        for result in self.evaluate(unit, preempt, reach):
            yield self.waivers.applied(self._with_command(result))
            if result.was_left_out:
                return

    def planned(self, unit: Unit) -> Iterator[Result]:
        """The same results, with nothing sent."""
        return self.evaluate(unit, lambda planned: planned)

    def stand_ins(self, unit: Unit) -> Iterator[Result]:
        """For each backend, one result that has a glob for its case. Nothing is planned."""
        spec = self.catalogue[unit.op]
        for target in self.targets:
            for check in self.checks_of(target, unit.op)[:1]:
                gap = (
                    None
                    if self.covers(target, unit, check.role)
                    else target.gap(spec, unit.dtype, check.role)
                )
                address = target.name, unit.op, f"{unit.op}/*/{unit.dtype}*", unit.dtype, check.name
                yield Result(*address, "unsupported" if gap else "not_run", message=gap)

    def under_waivers(self, result: Result) -> Result:
        """This run's, whichever it was stored under."""
        return self.waivers.applied(unwaived(result)) if result.was_checked else result

    def again(self, result: Result, case: GeneratedCase) -> Result:
        """A result's backend and check on any case that has that check."""
        target, check = self.target(result.backend), all_checks()[result.check]
        (other,) = evaluate([case], [target], [check], self.waivers.skipped)
        return self.waivers.applied(self._with_command(other))

    def _start(self, source: str, stack: ExitStack) -> Executor:
        if self.settings.in_process:
            return Driver(load_backend(source))
        return stack.enter_context(closing(Supervisor(source, self.settings.timeout)))

    @cached_property
    def _named(self) -> NamedCases:
        return NamedCases(self.settings.cases, self.catalogue, self.settings.seed)

    def evaluate(self, unit: Unit, preempt: Preempt, reach: Reach = Reach.WHOLE) -> Iterator[Result]:
        """With no waivers applied."""
        spec, settings = self.catalogue[unit.op], self.settings
        # One result says that a backend lacks an op that nobody asked for. Planning it would only cost time.
        lacking = [t for t in self.targets if not (t.kernel(unit.op) or settings.ops or settings.cases)]
        entries = [entry for entry in spec.cases if unit.dtype in (entry.dtypes or spec.dtypes)]
        if lacking and entries:
            first = literal_cases(spec, entries[0], unit.dtype)[0]
            checks = [check for check in self._chosen if check.applies(first)]
            yield from evaluate([first], lacking, checks[:1])
        is_planned = self._is_planned(unit.op)
        sharing = defaultdict(list)  # Backends with the same limits share a plan, and all that is worked out.
        for target in (target for target in self.targets if target not in lacking):
            by_plan = defaultdict(list)
            for check in self.checks_of(target, unit.op):
                key = (check.cases, self._domains(target, unit, check.role)) if is_planned else (None, ())
                by_plan[key].append(check)
            for key, own in by_plan.items():
                sharing[*key, tuple(own)].append(target)
        for (planner, domains, own_checks), targets in sharing.items():
            cases = self.cases(unit, planner, domains, reach)
            yield from evaluate(cases, targets, own_checks, preempt, self._is_waived, settings.is_timed)

    def _domains(self, target: Target, unit: Unit, role: Role) -> tuple[Domain, ...]:
        """A check that a backend does not cover is reported as such on its forward kernel's cases."""
        spec, variants = self.catalogue[unit.op], target.variants(unit.op, role).values()
        domains = [one.domain(unit.op, role) for one in variants if not one.gap(spec, unit.dtype, role)]
        if not domains and role is not FORWARD:
            return self._domains(target, unit, FORWARD)
        return tuple(dict.fromkeys(domains)) or (EVERYTHING,)

    def _is_waived(self, result: Result) -> bool:
        return self.waivers.applied(result).status == "waived"

    def _with_command(self, result: Result) -> Result:
        if result.status not in FAULTS:
            return result
        words = ["optest", "run", "--backend", self.target(result.backend).source]
        words += [*repeated("--specs", self.settings.specs), "--case", result.case, "--check", result.check]
        if self.settings.seed:
            words += ["--seed", str(self.settings.seed)]
        if result.status == "timeout":
            words += ["--timeout", f"{self.settings.timeout:g}"]
        result.repro = shlex.join(words)
        return result


def _read_ahead(ops: Sequence[str]) -> None:
    """The first spec takes as long to read as a backend takes to start, so do both at once."""
    catalogue = Catalogue()
    catalogue.find(next((op for op in ops if op in catalogue.names), catalogue.names[0]))
