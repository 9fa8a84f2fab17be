"""Carrying out a run, in one process or several, with every result kept as it comes."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from optest._base.result import Result
from optest._engine.pool import Stage, spread
from optest._engine.run import Run, Unit
from optest._engine.scope import run_problems, waiver_uses
from optest._results.record import Record
from optest._results.storage import Journal, parse_results, result_line, write_record
from optest._results.verdict import INTERRUPTED, NO_VERDICT, Problem, Verdict, verdict_of

Watcher = Callable[[Unit, Sequence[Result]], None]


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
        self.results: dict[Unit, list[Result]] = {unit: [] for unit in units}
        for result in record.results:
            self.results.get(Unit(result.op, result.dtype), []).append(result)
        # With the keys that each has so far: a resumed or repeated unit gives those again.
        self.unfinished = {unit: {result.key for result in own} for unit, own in self.results.items()}
        self._attempts: dict[Unit, list[Result]] = defaultdict(list)

    def carry_out(self, workers: Sequence[str], watch: Watcher) -> None:
        """Fill in the record, however the run ends. `watch` sees each new result."""
        self.record.finished = {str(unit): 0 for unit in self.run.units}
        journal, deliveries = Journal(self.path, self.record), self._deliveries(workers)
        try:
            with closing(journal), closing(deliveries):
                for unit, results, stage in deliveries:
                    new = self._take(unit, results, stage)
                    journal.add(new)
                    if stage == "done":
                        self.record.finished[str(unit)] = 1
                        journal.finish(str(unit))
                    watch(unit, new)
        except KeyboardInterrupt:
            self.was_interrupted = True
        self.record.results = [result for own in self.results.values() for result in own]

    def conclude(self) -> Verdict:
        """Shut the backends down, and write the file with all that the verdict rests on."""
        record = self.record
        record.complete, record.waivers = not self.unfinished, waiver_uses(self.run, record.results)
        record.finished = {} if all(record.finished.values()) else record.finished
        problems = self._problems() + ([] if self.was_interrupted else self.run.shut_down())
        # A file that is not complete says so itself, and no reader was interrupted.
        record.problems = [problem for problem in problems if problem.exit_status != INTERRUPTED]
        if self.path:
            write_record(self.path, record)  # Now in the order of the plan.
        return verdict_of(record.results, problems)

    def _deliveries(self, workers: Sequence[str]) -> Generator[tuple[Unit, list[Result], Stage], None, None]:
        tasks = [(unit, list(self.results[unit])) for unit in self.unfinished]
        if not workers:
            for unit, earlier in tasks:
                yield from ((unit, [result], "running") for result in self.run.results(unit, earlier))
                yield unit, [], "done"
            return
        with closing(spread(self.run, _result_lines, tasks, workers)) as deliveries:
            for (unit, _), lines, stage in deliveries:
                yield unit, parse_results(lines), stage
        for unit in self.unfinished:
            unrun = (r for r in self.run.planned(unit) if r.status == "not_run")
            yield unit, [replace(result, message="its worker was lost") for result in unrun], "lost"

    def _take(self, unit: Unit, results: list[Result], stage: Stage) -> list[Result]:
        """Returns those that are new."""
        new = [result for result in results if result.key not in self.unfinished[unit]]
        self.results[unit] += new
        self.unfinished[unit].update(result.key for result in new)
        self._attempts[unit] += results
        if stage == "done":
            self.results[unit] = self._attempts.pop(unit)
            del self.unfinished[unit]
        elif stage == "lost":
            del self._attempts[unit]
        return new

    def _problems(self) -> list[Problem]:
        if self.record.complete:
            return run_problems(self.run, self.record, [u for u in self.run.units if u not in self.results])
        cause, status = (
            ("interrupted", INTERRUPTED) if self.was_interrupted else ("workers were lost", NO_VERDICT)
        )
        left = f"{len(self.unfinished)} of {len(self.results)} pairs of op and dtype are unfinished"
        advice = "; add --resume to run the rest" if self.path else ""
        return [Problem(f"incomplete, {cause}: {left}{advice}", status)]


def _result_lines(run: Run, task: tuple[Unit, list[Result]]) -> Iterator[str]:
    return map(result_line, run.results(*task))
