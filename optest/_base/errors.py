"""Errors, and the wording they share."""

import difflib
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


class Unsupported(Exception):
    """Raised by a backend for a call that it does not cover. It is never reported as a pass."""


class UsageError(ValueError):
    """A mistake in what the user typed or wrote: shown without a traceback, with exit status 2."""


class SpecFault(Exception):
    """A spec's own code or expression went wrong on a case, so the backend cannot be judged."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no `kind`, and offer the nearest valid one."""
    names = sorted(valid)
    if nearest := difflib.get_close_matches(str(name).lower(), names, n=1):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}" + (f"; choose from {', '.join(names)}" if 0 < len(names) <= 25 else "")


def describe_exception(error: BaseException, library: str = "") -> str:
    """The exception's own line, then the frames that are the user's: not the harness's, nor the library's."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_harness(frame.filename)]
    if home := getattr(sys.modules.get(library), "__file__", None):
        frames = [frame for frame in frames if Path(home).parent not in Path(frame.filename).parents]
    headline = f"{type(error).__name__}: {error}".removesuffix(": ")
    return "\n".join([headline, "".join(traceback.format_list(frames[:8]))]).rstrip()


def is_harness(filename: str) -> bool:
    is_import = filename.startswith("<frozen ") or filename.endswith("importlib/__init__.py")
    return is_import or filename.startswith(str(_PACKAGE / "_"))
