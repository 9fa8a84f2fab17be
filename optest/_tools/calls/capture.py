"""The first call of `optest.assert_matches` that a user's file makes."""

import io
import runpy
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import pytest

from optest._base.errors import UsageError, describe_exception
from optest._tools.calls.example import Example
from optest._tools.calls.subject import Subject


class Captured(NamedTuple):
    subject: Subject
    file: Path
    names: Mapping[str, Any]  # Those at the top of that file.


class _Found(KeyboardInterrupt):
    """Neither pytest nor a script's own handlers go on after it."""


def captured(source: str) -> Captured:
    """`source` is a script, a file of tests, or one test as pytest names it."""
    file, calls, output = Path(source.partition("::")[0]), [], io.StringIO()
    if not file.is_file():
        raise UsageError(f"{file} does not exist")

    def assert_matches(kernel: Any, reference: Any, args: Any, kwargs: Any = None, **options: Any) -> None:
        calls.append((Example(kernel, reference, args, kwargs), options, sys._getframe(1).f_globals))
        raise _Found

    with patch("optest.assert_matches", assert_matches), redirect_stdout(output), suppress(_Found):
        names = _run(file, "imported")
        if "::" in source or any(name.lower().startswith("test") for name in names):
            pytest.main([source, "-q", "-x", "--tb=short", "-p", "no:cacheprovider"])
        else:
            _run(file, "__main__")
    if not calls:
        raise UsageError(f"{source} makes no call of optest.assert_matches\n{output.getvalue()}".strip())
    example, options, names = calls[0]
    if names["__name__"] == "imported":
        advice = 'move it into a test, or under `if __name__ == "__main__":`'
        raise UsageError(f"{file} makes its call when it is imported, as the new files would do: {advice}")
    shapes, where, *_ = (options.pop(key, None) for key in ("shapes", "where", "effort", "max_time"))
    return Captured(Subject(example, shapes, where, options), Path(names["__file__"]), names)


def _run(file: Path, name: str) -> dict[str, Any]:
    sys.path.insert(0, str(file.parent.resolve()))
    try:
        return runpy.run_path(str(file), run_name=name)
    except Exception as error:
        raise UsageError(f"{file} raised {describe_exception(error)}") from None
