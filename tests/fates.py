"""An op whose attr tells its kernel how to end, and real runs of it. For the tests of CI features."""

import atexit
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from authoring import write

SPEC = """\
op: {op}
dtypes: [float32, float64]
inputs: {{x: }}
attrs:
  fate: {{type: str}}
reference: same.py:same
cases:
  - {{name: one, inputs: {{x: {{value: 2}}}}, sweep: {{fate: [{fates}]}}}}
"""
BACKEND = """\
import ctypes, os, signal, time
from pathlib import Path
import optest

HERE = Path(__file__).parent


class Device(optest.Backend):
    is_broken = False

    def setup(self):
        (HERE / f"{os.getpid()}.pid").write_text(str(os.getppid()))
        time.sleep(float(os.environ.get("START_UP", 0)))

    def synchronize(self):
        if self.is_broken:
            raise RuntimeError("illegal memory access")


def kernel(x, *, fate):
    with (HERE / "calls").open("a") as calls:
        print(x.dtype, fate, file=calls)
    if fate == "segfault":
        ctypes.string_at(0)
    if fate == "abort":
        os.abort()
    if fate == "exit":
        os._exit(0)
    if fate == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if fate == "orphan":
        os.kill(os.getppid(), signal.SIGKILL)
    if fate in ("sleep", "orphan"):
        time.sleep(600)
    if fate == "gil" or (fate == "gate" and x.dtype == "float64" and not (HERE / "open").exists()):
        (HERE / "hanging").write_text(str(os.getpid()))
        ctypes.PyDLL(None).sleep(600)  # Unlike CDLL, it keeps the GIL.
    if fate == "device":
        backend.is_broken = True
    if fate == "raise":
        raise KeyError("no such tile")
    if fate == "unsupported":
        raise optest.Unsupported("not yet")
    return x + (fate == "wrong")


backend = Device("fated", specs=[HERE / "specs"])
for path in (HERE / "specs").glob("*.yaml"):
    backend.op(path.stem)(kernel)
"""


def write_backend(folder, **fates_by_op):
    write(folder / "specs" / "same.py", "def same(x):\n    return x\n")
    for op, fates in fates_by_op.items():
        write(folder / "specs" / f"{op}.yaml", SPEC.format(op=op, fates=fates))
    return write(folder / "fated.py", BACKEND)


def start(*words):
    """optest, in a process group of its own, as a terminal would start it."""
    command = [sys.executable, "-m", "optest", *map(str, words)]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores Ctrl-C.
    )
    atexit.register(process.kill)  # A test that fails may leave it hanging.
    return process


def finish(process, status):
    text = process.communicate(timeout=120)[0]
    assert (process.returncode, "Traceback" in text) == (status, False), text
    return text


def read(path):
    def refuse(word):
        raise AssertionError(f"{word} is not strict JSON")

    return json.loads(Path(path).read_text(), parse_constant=refuse)


def fate_of(result):
    return result["properties"]["fate"]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def backend_processes(folder):
    """Each that ever started, with its parent."""
    return {int(path.stem): int(path.read_text()) for path in folder.glob("*.pid")}


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return pid != os.getpid() and state.strip()[:1] not in ("", "Z")
