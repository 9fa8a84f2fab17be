"""The pytest plugin in each worker of `optest run -n`: one item for each unit."""

import os
import pickle
import signal
import threading
from collections import deque
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import pytest

from optest import __version__
from optest._backend.lifetime import die_with_parent
from optest._errors import UsageError
from optest._memory import collect_less_often, keep_memory_warm
from optest._result import Result
from optest._run.job import Job
from optest._run.remote import find_files
from optest._run.runner import Runner, Unit

_SECONDS_BETWEEN_REPORTS = 0.1


def pytest_configure(config: pytest.Config) -> None:
    if briefing := getattr(config, "workerinput", {}).get("optest"):
        die_with_parent(os.getppid())
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the controller to act on.
        if briefing["version"] != __version__:
            raise pytest.UsageError(f"a worker has optest {__version__}, not {briefing['version']}")
        keep_memory_warm()
        collect_less_often()
        config.pluginmanager.register(_Worker(briefing))


class _Worker:
    def __init__(self, briefing: dict[str, Any]) -> None:
        self.settings, self.waivers, self.earlier = pickle.loads(briefing["orders"])
        find_files([*self.settings.backends, *self.settings.specs], briefing["folder"])
        self.stack = ExitStack()

    @cached_property
    def job(self) -> Job:
        return Job(self.stack.enter_context(Runner(self.settings)), self.waivers)

    def pytest_collection(self, session: pytest.Session) -> bool:
        names = {"/".join(unit): unit for unit in self.earlier}
        session.items = [
            _UnitItem.from_parent(session, name=name, nodeid=name, unit=unit, worker=self)
            for name, unit in names.items()
        ]
        session.ihook.pytest_collection_finish(session=session)
        return True

    def pytest_unconfigure(self) -> None:
        self.stack.close()


class _UnitItem(pytest.Item):
    def __init__(self, *, unit: Unit, worker: _Worker, **details: Any) -> None:
        super().__init__(**details)
        self.unit, self.worker = unit, worker
        self.unsent: deque[Result] = deque()

    def runtest(self) -> None:
        # A thread sends the results, so that those before a hang do not wait for its end.
        finished = threading.Event()
        sender = threading.Thread(target=self._keep_sending, args=[finished], daemon=True)
        sender.start()
        try:
            for result in self.worker.job.results(self.unit, self.worker.earlier[self.unit]):
                self.unsent.append(result)
        finally:
            finished.set()
            sender.join()
            self._send()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str:
        is_clear = isinstance(excinfo.value, UsageError)
        return str(excinfo.value) if is_clear else f"a fault in optest:\n{excinfo.getrepr(style='native')}"

    def _keep_sending(self, finished: threading.Event) -> None:
        while not finished.wait(_SECONDS_BETWEEN_REPORTS):
            self._send()

    def _send(self) -> None:
        if results := [self.unsent.popleft() for _ in range(len(self.unsent))]:
            report = pytest.TestReport(
                self.nodeid,
                ("", None, self.name),
                {},
                "passed",
                None,
                "call",
                optest_results=pickle.dumps(results),
            )
            self.ihook.pytest_runtest_logreport(report=report)
