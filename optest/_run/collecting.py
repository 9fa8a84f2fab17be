"""Specs as pytest items: one for each op and dtype."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from optest._backend.lifetime import die_with_parent
from optest._errors import UsageError
from optest._report.text import printable
from optest._result import Result
from optest._run.remote import find_files, worker_limit
from optest._run.settings import DEFAULT_TIMEOUT, Settings

if TYPE_CHECKING:  # These bring NumPy and pydantic, which a run of other tests should not wait for.
    from optest._run.job import Job
    from optest._run.runner import Unit

_OP_KEY = re.compile(rb"""^(\xef\xbb\xbf)?(\{\s*)?["']?(op|extends)["']?\s*:""", re.MULTILINE)
_MOST_SHRUNK = 2  # Findings of one item.


class SpecCollection:
    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        self.config, self.stack = config, ExitStack()
        self.settings = Settings(
            backends=tuple(option.optest_backend or ["numpy"]),
            specs=tuple(option.optest_specs),
            seed=option.optest_seed,
            effort=option.optest_effort or "standard",
            timeout=option.optest_timeout or DEFAULT_TIMEOUT,
            in_process=option.optest_in_process or option.usepdb,
        )
        self.found: list[str] = []  # The user's spec files that pytest came across.
        self.totals: dict[str, Counter[str]] = defaultdict(Counter)
        self.job: Job
        if briefing := getattr(config, "workerinput", None):
            die_with_parent(os.getppid())
            named = [*option.optest_backend, *option.optest_specs, *option.optest_waivers]
            find_files(named, briefing["optest_folder"])
        config.add_cleanup(self.stack.close)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: list[Any]) -> None:
        """Refuse a bad backend once rather than in every worker, and start no more workers than it allows."""
        from optest._run.runner import Runner

        if self.config.option.optest_backend:
            with _refusing(), Runner(replace(self.settings, in_process=False)) as runner:
                del specs[worker_limit(target.coverage for target in runner.targets) or len(specs) :]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["optest_folder"] = os.getcwd()

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix.lower() not in (".yaml", ".yml"):
            return None
        is_named = parent.session.isinitpath(file_path)
        if is_named or (file_path.name[0] != "_" and _OP_KEY.search(file_path.read_bytes())):
            return SpecFile.from_parent(parent, path=file_path, collection=self)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        """Add the specs that no path led to. The built-in ones join only where the user named no path."""
        has_all = self.config.args_source != pytest.Config.ArgsSource.ARGS
        collected = {item.unit for item in items if isinstance(item, UnitItem)}
        if not (has_all or collected or self.settings.specs):
            return
        with _refusing():
            self._start()
        runner = self.job.runner
        units = [u for u in runner.units if u not in collected and (has_all or u.op in runner.catalogue.own)]
        rest = Units.from_parent(session, name="optest", nodeid="optest", units=units, collection=self)
        items += session.genitems(rest)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report = yield
        if isinstance(item, UnitItem) and call.when == "call":
            report.optest_totals = item.totals  # It travels with the report, from any worker.
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for backend, status, count in getattr(report, "optest_totals", ()):
            self.totals[backend][status] += count

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for backend, counts in self.totals.items():
            tally = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
            terminalreporter.write_line(printable(f"optest, {backend}: {tally}"))

    def _start(self) -> None:
        from optest._run.job import Job
        from optest._run.runner import Runner
        from optest._run.waivers import Waivers

        waivers = Waivers(self.config.option.optest_waivers)
        settings = replace(self.settings, specs=(*self.settings.specs, *self.found))
        self.job = Job(self.stack.enter_context(Runner(settings)), waivers)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None


class SpecFile(pytest.File):
    def __init__(self, *, collection: SpecCollection, **details: Any) -> None:
        super().__init__(**details)
        self.collection = collection

    def collect(self) -> Iterator[pytest.Item]:
        from optest._run.runner import Unit
        from optest._spec.catalogue import BUILTIN_FOLDER, Catalogue

        path, collection = self.path.resolve(), self.collection
        try:
            if BUILTIN_FOLDER.resolve() in path.parents:
                specs = [Catalogue()[path.stem]]
            else:
                name = os.path.relpath(self.path)
                catalogue = Catalogue([*collection.settings.specs, *self._ancestors(), name])
                specs = [spec for spec in catalogue.own.values() if spec.place.file.resolve() == path]
                specs = specs or list(catalogue.own.values())[-1:]
                collection.found.append(name)
        except UsageError as error:
            raise self.CollectError(printable(str(error))) from None
        for spec in specs:
            for dtype in spec.all_dtypes:
                yield UnitItem.of(self, Unit(spec.op, dtype), collection)

    def _ancestors(self) -> list[str]:
        """The files that this one might extend by op."""
        return self.collection.found if b"extends" in self.path.read_bytes() else []


class Units(pytest.Collector):
    def __init__(self, *, units: list["Unit"], collection: SpecCollection, **details: Any) -> None:
        super().__init__(**details)
        self.units, self.collection = units, collection

    def collect(self) -> list[pytest.Item]:
        return [UnitItem.of(self, unit, self.collection) for unit in self.units]


class _Failed(Exception):
    pass


class UnitItem(pytest.Item):
    def __init__(self, *, unit: "Unit", collection: SpecCollection, **details: Any) -> None:
        super().__init__(**details)
        self.unit, self.collection = unit, collection
        self.totals: list[tuple[str, str, int]] = []

    @classmethod
    def of(cls, parent: pytest.Collector, unit: "Unit", collection: SpecCollection) -> "UnitItem":
        return cls.from_parent(parent, name=f"{unit.op}[{unit.dtype}]", unit=unit, collection=collection)

    def runtest(self) -> None:
        from optest._report.findings import find
        from optest._report.terminal import describe

        job = self.collection.job
        results = list(job.results(self.unit))
        counts = Counter((result.backend, str(result.status)) for result in results)
        self.totals = [(*key, count) for key, count in counts.items()]
        texts = []
        for position, finding in enumerate(find(results)):
            own = [result for result in results if result.backend == finding.example.backend]
            texts.append(describe(finding, own, job.runner if position < _MOST_SHRUNK else None).plain)
        if texts:
            raise _Failed("\n\n".join(texts))
        if waived := [result for result in results if getattr(result, "waived_status", None)]:
            pytest.xfail(_reasons(waived))
        if not any(result.status == "pass" for result in results):
            pytest.skip(_reasons(results))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, _Failed | UsageError):
            return printable(str(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _reasons(results: list[Result]) -> str:
    reasons = (f"{r.status} on {r.backend}: {getattr(r, 'reason', r.message)}" for r in results)
    return printable("; ".join(list(dict.fromkeys(reasons))[:4])) or "no case"
