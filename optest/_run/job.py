"""A unit's results, with waivers applied and without repeating what an earlier run finished."""

from collections.abc import Iterable, Iterator

from optest._result import Result
from optest._run.runner import Runner, Unit
from optest._run.waivers import Waivers, unwaived


class Job:
    def __init__(self, runner: Runner, waivers: Waivers) -> None:
        self.runner, self.waivers = runner, waivers
        self._targets = {target.name: target for target in runner.targets}

    def results(self, unit: Unit, earlier: Iterable[Result] = ()) -> Iterator[Result]:
        known = {result.key: result for result in map(unwaived, earlier)}
        results = self.runner.run(unit, lambda planned: self._skipped(planned) or known.get(planned.key))
        return map(self.waivers.applied, results)

    def covers(self, backend: str, unit: Unit, check: str = "output") -> bool:
        """Whether the backend says that it has a kernel for this."""
        return not self._targets[backend].gap(self.runner.catalogue[unit.op], unit.dtype, check == "grad")

    def _skipped(self, planned: Result) -> Result | None:
        skipped = self.waivers.skipped(planned)
        unit = Unit(planned.op, planned.dtype)
        return skipped if skipped and self.covers(planned.backend, unit, planned.check) else None
