"""Finding the specs that pytest is to check, and the run that its items share."""

import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from optest._base.errors import UsageError, unknown
from optest._base.result import Status
from optest._base.text import printable
from optest._base.yaml_files import top_level_keys
from optest._engine.pool import worker_limit
from optest._engine.pool_worker import settle_in
from optest._engine.run import Run
from optest._engine.schedule import Unit
from optest._engine.settings import DEFAULT_TIMEOUT, Settings
from optest._pytest.items import RUN, UnitCollector, UnitItem, item_name
from optest._results.problems import idle_backend
from optest._results.verdict import tally_of
from optest._results.waivers import Waivers
from optest._spec.catalogue import BUILTIN_FOLDER, Catalogue
from optest._spec.model import Spec
from optest._spec.spec_file import SUFFIXES

_NAMING_KEYS = {"op", "extends"}
HOME = "optest"  # In the ids of items that no collected file holds.
_OUR_ID = re.compile(rf"(?:\.\./)*{HOME}::(.+)")
_SPEC_ID = re.compile(r"\.ya?ml::", re.IGNORECASE)


def settings_of(config: pytest.Config) -> Settings:
    option = config.option
    with _refusing():
        return Settings(
            backends=option.optest_backend or ["numpy"],
            specs=option.optest_specs,
            seed=option.optest_seed,
            effort=option.optest_effort or "standard",
            timeout=option.optest_timeout or DEFAULT_TIMEOUT,
            in_process=option.optest_in_process or option.usepdb,
        )


class SpecCollection:
    def __init__(self, config: pytest.Config, noted: dict[str, bool]) -> None:
        """In `noted`, an OpTest that is running says whether it has checked each backend."""
        option = config.option
        self.config, self.stack, self.noted = config, ExitStack(), noted
        self.settings = settings_of(config)
        self.found: list[str] = []  # The user's spec files that pytest came across.
        self.totals: dict[str, Counter[Status]] = defaultdict(Counter)
        self.has_checked: dict[str, bool] = defaultdict(bool)  # For each backend that a test was about.
        self.endings: list[str] = []  # What went wrong as backends shut down, after the last test.
        self.named: list[str] = []  # Our own items that the command line names.
        if briefing := getattr(config, "workerinput", None):
            named = [*option.optest_backend, *option.optest_specs, *option.optest_waivers]
            settle_in(briefing["optest_folder"], named)
        config.add_cleanup(self.stack.close)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: list[Any]) -> None:
        """Refuse a bad backend once rather than in every worker, and start no more workers than it allows."""
        if self.config.option.optest_backend:
            with _refusing(), Run(replace(self.settings, in_process=False)) as run:
                del specs[worker_limit(run) or len(specs) :]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["optest_folder"] = os.getcwd()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """Take out the ids of items that no file holds, which pytest would look for as paths."""
        arguments = self.config.args
        self.named = [match[1] for word in arguments if (match := _OUR_ID.fullmatch(word))]
        arguments[:] = [word for word in arguments if not _OUR_ID.fullmatch(word)]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix.lower() not in SUFFIXES:
            return None
        with _refusing():
            if parent.session.isinitpath(file_path) or (file_path.name[0] != "_" and _is_spec(file_path)):
                return SpecCollector.from_parent(parent, path=file_path, collection=self)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        """Here and not in the collector, which --lf may pass over although a failed test needs its spec."""
        report = yield
        if isinstance(collector, SpecCollector) and report.passed and not collector.is_builtin:
            self.found.append(os.path.relpath(collector.path))
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        """Add the specs that no path led to. The built-in ones join only where the user named no path."""
        option = self.config.option
        has_all = self.config.args_source != pytest.Config.ArgsSource.ARGS
        collected = {item.unit for item in items if isinstance(item, UnitItem)}
        has_specs = has_all or collected or self.named or self.settings.specs
        if not (has_specs or option.optest_backend):
            return
        # Even with no spec to run, so that a backend that cannot load is never passed over.
        with _refusing():
            settings = replace(self.settings, specs=[*self.settings.specs, *self.found])
            run = self.stack.enter_context(Run(settings, Waivers(option.optest_waivers)))
            units = self._units(run, has_all) if has_specs else []
        session.stash[RUN] = run
        items[:] = [item for item in items if not isinstance(item, UnitItem) or _is_named(run, item.unit)]
        units = [unit for unit in units if unit not in collected]
        items += session.genitems(UnitCollector.from_parent(session, name=HOME, nodeid=HOME, units=units))

    def _units(self, run: Run, has_all: bool) -> list[Unit]:
        units = {item_name(unit): unit for unit in run.units}
        for name in (name for name in self.named if name not in units):
            raise UsageError(unknown("test", name, units))
        if self.named or any(_SPEC_ID.search(word) for word in self.config.args):
            return [units[name] for name in dict.fromkeys(self.named)]
        return [unit for unit in units.values() if has_all or unit.op in run.catalogue.own]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report = yield
        if call.when == "call":  # These travel with the report, from any worker.
            report.optest_totals = item.totals if isinstance(item, UnitItem) else []
            report.optest_has_checked = dict(item.has_checked if isinstance(item, UnitItem) else self.noted)
        self.noted.clear()
        if call.when == "teardown" and self.endings:  # Whatever the test's own marks would make of it.
            report.outcome, report.longrepr = "failed", printable("\n".join(self.endings))
            vars(report).pop("wasxfail", None)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        if nextitem is None and (run := item.session.stash.get(RUN, None)):
            self.endings = [problem.text for problem in run.shut_down() if problem.exit_status]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for backend, status, count in getattr(report, "optest_totals", ()):
            self.totals[backend][status] += count
        for backend, has_checked in getattr(report, "optest_has_checked", {}).items():
            self.has_checked[backend] |= has_checked

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Tests that were all skipped are no success."""
        is_worker = hasattr(self.config, "workerinput")  # It sees only a share.
        if session.exitstatus == pytest.ExitCode.OK and not all(self.has_checked.values()) and not is_worker:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for backend, counts in self.totals.items():
            terminalreporter.write_line(printable(f"optest, {backend}: {tally_of(counts)}"))
        for backend in (backend for backend, has_checked in self.has_checked.items() if not has_checked):
            terminalreporter.write_line(
                printable(f"optest: {idle_backend(backend).text}"), red=True, bold=True
            )
        if self.config.option.optest_backend and not (self.has_checked or self.config.option.collectonly):
            terminalreporter.write_line("optest: no spec or OpTest was among the tests that ran", yellow=True)


def _is_named(run: Run, unit: Unit) -> bool:
    """An optional dtype makes a test only for a backend that names it."""
    return unit.dtype in run.dtypes_of(run.catalogue[unit.op])


def _is_spec(path: Path) -> bool:
    """A file that breaks before it names its op is taken for a spec if it starts like one."""
    keys, is_broken = top_level_keys(path)
    if is_broken and not keys:
        message = f"optest cannot tell whether {path} is a spec, as it is not valid YAML"
        warnings.warn(pytest.PytestCollectionWarning(message), stacklevel=1)
        return False
    return bool(keys & _NAMING_KEYS) or (is_broken and keys <= Spec.model_fields.keys())


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None


class SpecCollector(pytest.File):
    def __init__(self, *, collection: SpecCollection, **details: Any) -> None:
        super().__init__(**details)
        self.collection = collection
        self.is_builtin = BUILTIN_FOLDER.resolve() in self.path.resolve().parents

    def collect(self) -> list[pytest.Item]:
        try:
            specs = self._specs()
        except UsageError as error:
            raise self.CollectError(printable(str(error))) from None
        return [UnitItem.of(self, Unit(spec.op, dtype)) for spec in specs for dtype in spec.all_dtypes]

    def _specs(self) -> list[Spec]:
        path, found = self.path.resolve(), self.collection.found
        if self.is_builtin:
            return [Catalogue()[path.stem]]
        name = os.path.relpath(self.path)
        ancestors = found if "extends" in top_level_keys(path)[0] else []
        own = list(Catalogue([*self.collection.settings.specs, *ancestors, name]).own.values())
        return [spec for spec in own if spec.place.file.resolve() == path] or own[-1:]
