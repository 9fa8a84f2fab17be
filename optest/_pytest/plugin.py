"""The pytest plugin's entry point. pytest loads it in every project, so it imports nothing until asked."""

import pytest

chosen_backends: list[str] = []  # As --optest-backend gave them, for optest.OpTest.
has_checked: dict[str, bool] = {}  # By backend, in the OpTest that is running.


def note_result(backend: str, was_checked: bool) -> None:
    has_checked[backend] = was_checked or has_checked.get(backend, False)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("optest", "conformance of tensor operators")
    for name, metavar, text in [
        ("backend", "B", "check this backend against the specs (repeatable)"),
        ("specs", "PATH", "more spec files or folders (repeatable)"),
        ("waivers", "FILE", "known failures (repeatable)"),
    ]:
        group.addoption(f"--optest-{name}", action="append", default=[], metavar=metavar, help=text)
    group.addoption("--optest-effort", metavar="LEVEL", help="quick, standard (the default) or deep")
    group.addoption("--optest-seed", type=int, default=0, metavar="N", help="decides the data of every case")
    group.addoption("--optest-timeout", type=float, metavar="SECONDS", help="the limit for one case")
    group.addoption("--optest-in-process", action="store_true", help="no child process: for debuggers")
    group.addoption(
        "--optest-cover",
        action="store_true",
        help="then run every case of the ops that OpTest classes touched",
    )


def pytest_configure(config: pytest.Config) -> None:
    outer = chosen_backends[:]  # A test may run pytest inside pytest.
    chosen_backends[:] = config.option.optest_backend

    def restore() -> None:
        chosen_backends[:] = outer

    config.add_cleanup(restore)
    if config.option.optest_backend or config.option.optest_specs:
        collect_specs(config)
    if config.option.optest_cover:
        from optest._pytest.cover import Cover

        config.pluginmanager.register(Cover(config), "optest-cover")


def collect_specs(config: pytest.Config) -> None:
    from optest._pytest.collection import SpecCollection

    config.pluginmanager.register(SpecCollection(config, has_checked), "optest-specs")
