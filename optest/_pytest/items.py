"""An op in a dtype as a pytest item, whose outcome is a view of its verdict."""

from collections import Counter
from pathlib import Path
from time import monotonic
from typing import Any

import pytest

from optest._base.errors import UsageError
from optest._base.text import printable
from optest._engine.diagnosis import diagnose
from optest._engine.run import Run
from optest._engine.schedule import Unit
from optest._report.terminal import describe
from optest._results.problems import has_checked, little_accepted
from optest._results.verdict import verdict_of

RUN = pytest.StashKey[Run]()
_SECONDS = 30  # For the experiments of one item.


def item_name(unit: Unit) -> str:
    return f"{unit.op}[{unit.dtype}]"


class UnitCollector(pytest.Collector):
    def __init__(self, *, units: list[Unit], **details: Any) -> None:
        super().__init__(**details)
        self.units = units

    def collect(self) -> list[pytest.Item]:
        return [UnitItem.of(self, unit) for unit in self.units]


class _Failed(Exception):
    pass


class UnitItem(pytest.Item):
    def __init__(self, *, unit: Unit, **details: Any) -> None:
        super().__init__(**details)
        self.unit = unit
        self.totals: list[tuple[str, str, int]] = []
        self.has_checked: dict[str, bool] = {}  # By backend.

    @classmethod
    def of(cls, parent: pytest.Collector, unit: Unit) -> "UnitItem":
        # pytest would take the brackets for part of the name, and --lf, which parses ids, would not know it.
        nodeid = f"{parent.nodeid}::{item_name(unit)}"
        return cls.from_parent(parent, name=item_name(unit), nodeid=nodeid, unit=unit)

    def runtest(self) -> None:
        run = self.session.stash[RUN]
        results = list(run.results(self.unit))
        counts = Counter((result.backend, result.status) for result in results)
        self.totals = [(*key, count) for key, count in counts.items()]
        for target in run.targets:
            own = [result for result in results if result.backend == target.name]
            self.has_checked[target.name] = has_checked(own)
        for problem in little_accepted(results):
            self.warn(pytest.PytestWarning(printable(problem.text)))
        verdict = verdict_of(results)
        reasons = printable("; ".join(verdict.reasons[:4])) or "no case"
        if verdict.exit_status:
            findings = diagnose(run, results, monotonic() + _SECONDS)
            problems = [f"{problem.text}\n{reasons}" for problem in verdict.problems]
            raise _Failed("\n\n".join([*(describe(finding).plain for finding in findings), *problems]))
        if verdict.state == "waived":
            pytest.xfail(reasons)
        if verdict.state == "unchecked":
            pytest.skip(reasons)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, _Failed | UsageError):
            return printable(str(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
