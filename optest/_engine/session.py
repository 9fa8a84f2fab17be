"""Carrying out a run, in one process or several, with every result kept as it comes."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path

from optest._base.result import AFTER_FAILURE, FAILURES, FAULTS, OUT_OF_TIME, Result
from optest._engine.pool import Stage, spread
from optest._engine.run import Run
from optest._engine.schedule import Reach, Task, Unit, tasks_of
from optest._engine.scope import run_problems, waiver_uses
from optest._results.record import Record
from optest._results.storage import Journal, parse_results, result_line, write_record
from optest._results.verdict import INTERRUPTED, NO_VERDICT, Problem, Verdict, verdict_of

Watcher = Callable[[Unit, Sequence[Result]], None]
Job = tuple[Task, list[Result]]  # With the unit's results so far.
Key = tuple[str, str, str]

_MOST_OPS_LISTED = 12


def new_record(run: Run) -> Record:
    settings = run.settings
    selection = {
        "backends": [target.name for target in run.targets],
        "ops": sorted({unit.op for unit in run.units}) if settings.ops else [],
        "cases": sorted(set(settings.cases)),
        "dtypes": sorted(settings.dtypes),
        "checks": sorted(set(settings.checks)),
        "specs": sorted(run.catalogue.own),
    }
    record = Record(
        seed=settings.seed, effort=settings.effort, environment=run.environment, selection=selection
    )
    record.op_globs = {glob: run.catalogue.matching([glob]) for glob in settings.ops}
    return record


class Session:
    def __init__(self, run: Run, record: Record, units: Sequence[Unit], path: Path | None) -> None:
        """Results already in `record` are not run again."""
        self.run, self.record, self.path, self.was_interrupted = run, record, path, False
        self.stop: str | None = None  # Why it ended early, as it was asked to.
        self.results: dict[Unit, list[Result]] = {unit: [] for unit in units}
        for result in record.results:
            self.results.get(Unit(result.op, result.dtype), []).append(result)
        # With the keys that each has so far: a resumed or repeated unit gives those again.
        self.unfinished = {unit: {result.key for result in own} for unit, own in self.results.items()}
        self._attempts: dict[Unit, list[Result]] = defaultdict(list)
        self._faults: dict[Key, Result] = {}  # Where a check is made twice, a pass never hides one.
        self._cut_short: set[Unit] = set()

    def carry_out(self, workers: Sequence[str], watch: Watcher) -> None:
        """Fill in the record, however the run ends. `watch` sees each new result."""
        self.record.finished = {str(unit): 0 for unit in self.run.units}
        journal, deliveries = Journal(self.path, self.record), self._deliveries(workers)
        try:
            with closing(journal), closing(deliveries):
                for task, results, stage in deliveries:
                    was_unfinished, new = task.unit in self.unfinished, self._take(task, results, stage)
                    journal.add(new)
                    if was_unfinished and task.unit not in self.unfinished:
                        self.record.finished[str(task.unit)] = 1
                        journal.finish(str(task.unit))
                    watch(task.unit, new)
                    if self.stop == AFTER_FAILURE:
                        break
            self._list_the_rest()
        except KeyboardInterrupt:
            self.was_interrupted = True
        self.record.results = [self._faults.get(one.key, one) for own in self.results.values() for one in own]

    def conclude(self) -> Verdict:
        """Shut the backends down, and write the file with all that the verdict rests on."""
        record = self.record
        record.complete = not self.unfinished
        record.partial = bool(self.stop and self.unfinished) and not self.was_interrupted
        record.waivers = waiver_uses(self.run, record.results, record.partial)
        record.finished = {} if all(record.finished.values()) else record.finished
        problems = self._problems() + ([] if self.was_interrupted else self.run.shut_down())
        # A file that is not complete says so itself, and no reader was interrupted.
        record.problems = [problem for problem in problems if problem.exit_status != INTERRUPTED]
        if self.path:
            write_record(self.path, record)  # Now in the order of the plan.
        return verdict_of(record.results, problems)

    def _deliveries(self, workers: Sequence[str]) -> Generator[tuple[Task, list[Result], Stage], None, None]:
        run = self.run
        tasks = tasks_of(list(self.unfinished), run.is_covered, run.settings)
        jobs = [(task, self.results[task.unit]) for task in tasks]  # Each list grows until its job starts.
        if workers:
            with closing(spread(run, _result_lines, jobs, workers, _turn, lambda: bool(self.stop))) as lines:
                yield from ((task, parse_results(own), stage) for (task, _), own, stage in lines)
            return
        for task, earlier in takewhile(lambda _: not self.stop, sorted(jobs, key=_turn)):
            yield from ((task, [result], "running") for result in run.results(task.unit, earlier, task.reach))
            yield task, [], "done"

    def _take(self, task: Task, results: list[Result], stage: Stage) -> list[Result]:
        """Returns those that are new."""
        unit, results = task.unit, list(self._until_stop(task.unit, results))
        for result in (result for result in results if result.status in FAULTS):
            self._faults.setdefault(result.key, result)
        if unit not in self.unfinished:
            return []
        new = [result for result in results if result.key not in self.unfinished[unit]]
        self.results[unit] += new
        self.unfinished[unit].update(result.key for result in new)
        if task.reach == Reach.WHOLE:
            self._attempts[unit] += results
            if stage == "done" and unit not in self._cut_short:
                self.results[unit] = self._attempts.pop(unit)
                del self.unfinished[unit]
            elif stage != "running":
                del self._attempts[unit]
        return new

    def _until_stop(self, unit: Unit, results: list[Result]) -> Iterator[Result]:
        for result in results:
            if not result.was_left_out:
                yield result
            if result.was_left_out or (self.run.settings.fail_fast and result.status in FAILURES):
                self.stop = OUT_OF_TIME if result.was_left_out else AFTER_FAILURE
                self._cut_short.add(unit)
                return

    def _list_the_rest(self) -> None:
        """Planning many ops would take longer than the run has, so then one result stands for a unit's."""
        are_many = self.stop and len({unit.op for unit in self.unfinished}) > _MOST_OPS_LISTED
        for unit, keys in list(self.unfinished.items()):
            rest = self.run.stand_ins(unit) if are_many else self.run.planned(unit)
            new = [result for result in rest if result.key not in keys]
            for result in (result for result in new if result.status == "not_run"):
                result.message = self.stop or "its worker was lost"
            own = self.results[unit] = [*map(self.run.under_waivers, self.results[unit]), *new]
            if self.stop and not any(result.was_left_out for result in own):
                self.record.finished[str(unit)] = 1
                del self.unfinished[unit]

    def _problems(self) -> list[Problem]:
        if not self.record.was_cut_off:
            return run_problems(self.run, self.record, [u for u in self.run.units if u not in self.results])
        cause, status = (
            ("interrupted", INTERRUPTED) if self.was_interrupted else ("workers were lost", NO_VERDICT)
        )
        left = f"{len(self.unfinished)} of {len(self.results)} pairs of op and dtype are unfinished"
        advice = "; add --resume to run the rest" if self.path else ""
        return [Problem(f"incomplete, {cause}: {left}{advice}", status)]


def _turn(job: Job) -> int:
    return job[0].turn


def _result_lines(run: Run, job: Job) -> Iterator[str]:
    task, earlier = job
    return map(result_line, run.results(task.unit, earlier, task.reach))
