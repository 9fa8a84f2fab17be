"""Bare `pytest` here also checks the NumPy backend against specs/, at quick effort."""

import pytest

from optest._pytest.plugin import collect_specs

pytest_plugins = ["pytester"]


def pytest_configure(config: pytest.Config) -> None:
    if not (config.option.optest_backend or config.option.optest_specs):
        config.option.optest_effort = config.option.optest_effort or "quick"
        collect_specs(config)
