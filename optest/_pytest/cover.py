"""`--optest-cover`: after the OpTest classes, every generated case of the ops that they touched."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pytest

from optest._backend.driver import Driver
from optest._backend.lookup import load_backend
from optest._base.errors import UsageError
from optest._base.text import printable
from optest._engine.run import Run
from optest._pytest.collection import HOME, settings_of
from optest._pytest.items import RUN, UnitCollector
from optest._pytest.touches import Touch, touches
from optest._results.waivers import Waivers


class Cover:
    """A test names its op and its place only as it runs, so these items are made after collection."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.settings = config, settings_of(config)
        touches.clear()
        self.ops: set[str] = set()
        self.sources: dict[str, str | None] = {}  # By backend. None for one that a test holds as an object.
        self.objects: dict[str, Touch] = {}
        self.done: set[str] = set()
        self.problems: list[str] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report = yield
        # This travels with the report, from any worker.
        report.optest_touched = [(one.backend.name, one.source, one.ops) for one in touches]
        self.objects |= {one.backend.name: one for one in touches}
        touches.clear()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if getattr(report, "optest_totals", None):  # An op's own item, as a command with no path has.
            self.done.add(report.nodeid.rpartition("::")[2])
        for backend, source, ops in getattr(report, "optest_touched", ()):
            self.sources[backend] = self.sources.get(backend) or source
            self.ops.update(ops)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Any:
        finished = yield
        if self.ops and not hasattr(self.config, "workerinput"):
            try:
                with ExitStack() as stack:
                    self._cover(session, stack.enter_context(self._run(stack)))
            except UsageError as error:
                self.problems.append(str(error))
        return finished

    def _run(self, stack: ExitStack) -> Run:
        settings = replace(self.settings, ops=sorted(self.ops))
        waivers = Waivers(self.config.option.optest_waivers)
        if all(sources := list(self.sources.values())):
            return Run(replace(settings, backends=[*filter(None, sources)]), waivers)
        backends = []
        for name, source in self.sources.items():
            if name in self.objects:
                stack.enter_context(self.objects[name].guard())
            elif not source:
                raise UsageError(
                    f"{name} is an object in another process: give `backend` its file, or leave out -n"
                )
            backends.append(self.objects[name].backend if name in self.objects else load_backend(str(source)))
        return Run(settings, waivers, [Driver(backend) for backend in backends])

    def _cover(self, session: pytest.Session, run: Run) -> None:
        session.stash[RUN] = run
        collector = UnitCollector.from_parent(session, name=HOME, nodeid=HOME, units=run.units)
        items = [item for item in collector.collect() if item.name not in self.done]
        session.testscollected += len(items)
        for item, following in zip(items, [*items[1:], None], strict=False):
            self.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.shouldfail or session.shouldstop:
                break
        self.problems += [problem.text for problem in run.shut_down() if problem.exit_status]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not (self.ops or hasattr(self.config, "workerinput") or self.config.option.collectonly):
            self.problems.append("no OpTest touched an op of the catalogue")
        if self.problems and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for problem in self.problems:
            terminalreporter.write_line(printable(f"optest, --optest-cover: {problem}"), red=True, bold=True)
