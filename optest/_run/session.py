"""A whole run: its share of the work, in one process or several, with every result kept as it comes."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from optest._dtypes import dtype_name
from optest._errors import UsageError
from optest._result import Result
from optest._run.job import Job
from optest._run.record import Record, describe_environment
from optest._run.runner import Runner, Unit
from optest._run.storage import Journal, read_record, write_record
from optest._run.waivers import unwaived


def new_record(runner: Runner) -> Record:
    settings = runner.settings
    selection = {
        "backends": [target.name for target in runner.targets],
        "ops": sorted({unit.op for unit in runner.units}) if settings.ops else [],
        "cases": sorted(set(settings.cases)),
        "dtypes": sorted(set(map(dtype_name, settings.dtypes))),
        "checks": sorted(set(settings.checks)),
        "specs": sorted(runner.catalogue.own),
    }
    environment = describe_environment((t.name, t.coverage.environment) for t in runner.targets)
    return Record(seed=settings.seed, effort=settings.effort, environment=environment, selection=selection)


def finished_results(path: Path, record: Record) -> list[Result]:
    """What an earlier attempt at this very run left in its file."""
    if not path.exists():
        return []
    earlier = read_record(path)
    old, new = _identity(earlier), _identity(record)
    changes = [f"{key} {old.get(key)}, not {new[key]}" for key in new if old.get(key) != new[key]]
    if changes:
        raise UsageError(f"cannot resume {path}: it is from a run with {'; '.join(changes)}")
    return [result for result in earlier.results if unwaived(result).status != "not_run"]


def _identity(record: Record) -> dict[str, object]:
    return {
        "version": record.environment.get("optest"),
        "seed": record.seed,
        "effort": record.effort,
        "label": record.label,
        "shard": record.shard and f"{record.shard} of split {record.shard.split}",
        **{key: " ".join(names) or "unset" for key, names in record.selection.items()},
    }


class Session:
    def __init__(self, job: Job, record: Record, units: Sequence[Unit], path: Path | None) -> None:
        """Results already in `record` are not run again."""
        self.job, self.record, self.path = job, record, path
        self.results: dict[Unit, list[Result]] = {unit: [] for unit in units}
        for result in record.results:
            self.results.get(Unit(result.op, result.dtype), []).append(result)
        self.unfinished = dict.fromkeys(units)
        self.watch: Callable[[Unit, Sequence[Result]], None] = lambda unit, results: None
        self._journal: Journal | None = None

    def run(self, workers: Sequence[str] = ()) -> None:
        """Fill in the record, however the run ends. `workers` are xdist's specifications of them."""
        self._journal = Journal(self.path, self.record) if self.path else None
        try:
            with closing(self._journal) if self._journal else nullcontext():
                if workers:
                    self._run_in_pool(workers)
                else:
                    self._run_here(list(self.unfinished))
        finally:
            self.record.results = [result for own in self.results.values() for result in own]
            self.record.complete = not self.unfinished

    def save(self) -> None:
        """Rewrite the file in the order of the plan."""
        if self.path:
            write_record(self.path, self.record)

    def add(self, unit: Unit, results: Sequence[Result]) -> None:
        self.results[unit] += results
        if self._journal:
            self._journal.add(results)
        self.watch(unit, results)

    def finish(self, unit: Unit, results: list[Result] | None = None) -> None:
        """`results` are all of the unit's, in order, where some came of an earlier attempt."""
        self.results[unit] = self.results[unit] if results is None else results
        del self.unfinished[unit]
        self.watch(unit, ())

    def _run_here(self, units: Iterable[Unit]) -> None:
        for unit in units:
            earlier, results = {result.key for result in self.results[unit]}, []
            for result in self.job.results(unit, self.results[unit]):
                results.append(result)
                if result.key not in earlier:
                    self.add(unit, [result])
            self.finish(unit, results)

    def _run_in_pool(self, workers: Sequence[str]) -> None:
        from optest._run.pool import run_pool  # It imports pytest.

        self._run_here([unit for unit in self.unfinished if self.results[unit] and not self._missing(unit)])
        for target in self.job.runner.targets:
            target.executor.close()  # Leave the device to the workers. It starts again if a case is shrunk.
        if self.unfinished:
            run_pool(self, workers)
        for unit in self.unfinished:
            self.add(unit, [replace(result, message="its worker was lost") for result in self._missing(unit)])

    def _missing(self, unit: Unit) -> list[Result]:
        done = {result.key for result in self.results[unit]}
        return [result for result in self.job.runner.planned(unit) if result.key not in done]
