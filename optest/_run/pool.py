"""Spreading a run over pytest-xdist's workers, near or far. Orders and results travel in its messages."""

import os
import pickle
import signal
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import pytest

from optest import __version__
from optest._errors import UsageError
from optest._result import Result
from optest._run.runner import Unit

if TYPE_CHECKING:
    from optest._run.session import Session

# No argument may be a path: xdist would want to copy it to remote workers.
_ARGUMENTS = [
    *(f"--config-file={os.devnull}", "--noconftest", "--assert=plain", "--capture=no", "--dist=worksteal"),
    *(f"-pno:{plugin}" for plugin in ("terminal", "cacheprovider", "tmpdir", "warnings", "logging")),
    *("-pxdist", "-poptest._run.pool_worker"),
]
_NO_USER_CONFIG = {"PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
_ATTEMPTS = 2  # At a unit whose worker dies. A kernel cannot cause that, but the machine can.


def run_pool(session: "Session", workers: Sequence[str]) -> None:
    controller = _Controller(session)
    with patch.dict(os.environ, _NO_USER_CONFIG):
        status = pytest.main([*_ARGUMENTS, *(f"--tx={worker}" for worker in workers)], [controller])
    if controller.stopped_by:
        raise controller.stopped_by
    if status == pytest.ExitCode.USAGE_ERROR:
        raise UsageError("the workers could not start")


class _Controller:
    def __init__(self, session: "Session") -> None:
        self.session = session
        self.units = {"/".join(unit): unit for unit in session.unfinished}
        self.arrived: dict[Unit, list[Result]] = defaultdict(list)  # In the current attempt.
        self.deaths: Counter[str] = Counter()
        self.local_processes: dict[str, int] = {}
        self.stopped_by: BaseException | None = None
        self.stored = {result.key for unit in self.units.values() for result in session.results[unit]}

    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        if gateway.spec.popen and not gateway.spec.via:
            channel = gateway.remote_exec("import os; channel.send(os.getpid())")
            self.local_processes[gateway.id] = channel.receive()
            channel.waitclose()

    def pytest_configure_node(self, node: Any) -> None:
        job, results = self.session.job, self.session.results
        earlier = {unit: results[unit] for unit in self.units.values()}
        node.workerinput["optest"] = {
            "version": __version__,
            "folder": os.getcwd(),
            "orders": pickle.dumps((job.runner.settings, job.waivers, earlier)),
        }

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: Any) -> Any:
        unit, session = self.units[report.nodeid], self.session
        if hasattr(report, "optest_results"):
            results = pickle.loads(report.optest_results)
            self.arrived[unit] += results
            session.add(unit, [result for result in results if result.key not in self.stored])
        elif report.when == "call" and report.passed:
            session.finish(unit, self.arrived.pop(unit, []))
        elif report.when == "call":
            raise UsageError(str(report.longrepr))
        return (yield)

    def pytest_handlecrashitem(self, crashitem: str, sched: Any) -> None:
        unit = self.units[crashitem]
        self.stored |= {result.key for result in self.arrived.pop(unit, [])}
        self.deaths[crashitem] += 1
        if self.deaths[crashitem] < _ATTEMPTS and unit in self.session.unfinished:
            sched.mark_test_pending(crashitem)

    def pytest_testnodedown(self, node: Any) -> None:
        self.local_processes.pop(node.gateway.id, None)

    def pytest_keyboard_interrupt(self) -> None:
        self._stop(KeyboardInterrupt())

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        error = excinfo.value
        self._stop(
            error if isinstance(error, UsageError) else UsageError(f"the workers failed: {excinfo.exconly()}")
        )
        return True

    def _stop(self, cause: BaseException) -> None:
        """xdist would wait for each worker to finish its unit."""
        self.stopped_by = self.stopped_by or cause
        while self.local_processes:
            with suppress(ProcessLookupError):
                os.kill(self.local_processes.popitem()[1], signal.SIGKILL)
