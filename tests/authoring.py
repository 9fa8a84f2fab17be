"""Shared by the tests of specs and of the commands around them."""

import gc
import io
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from textwrap import dedent
from typing import NamedTuple
from unittest import mock

from optest._cli import main

SPEC = """\
op: scale
inputs:
  x: {grad: true}
attrs:
  alpha: {type: float, default: 1, try: [0.5]}
reference: scale.py:scale
cases:
  - name: rows
    inputs: {x: [3, 4]}
"""
REFERENCE = "import numpy as np\nimport optest\n\ndef scale(x, *, alpha):\n    return {}\n"


class Done(NamedTuple):
    status: int
    text: str


def optest_command(*words):
    """The command line, in this process: its exit status, and all that it printed."""
    printed, status = io.StringIO(), 0
    with mock.patch.object(sys, "argv", ["optest", *map(str, words)]):
        try:
            with redirect_stdout(printed), redirect_stderr(printed):
                main()
        except SystemExit as end:
            status = end.code
        finally:  # What commands set for the life of their process.
            gc.enable()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    assert "Traceback" not in printed.getvalue(), printed.getvalue()
    return Done(status, printed.getvalue())


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def write_spec(folder, text=SPEC, returns="alpha * x"):
    write(folder / "scale.py", REFERENCE.format(returns))
    return write(folder / "scale.yaml", text)


def changed(old, new, text=SPEC):
    assert text.count(old) == 1, old
    return text.replace(old, new)
