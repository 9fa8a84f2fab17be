"""A backend in a child process, which is timed, killed and replaced so that a crash costs one case."""

import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from typing import Any

from optest._backend.channel import Channel
from optest._backend.driver import DEVICE_ERROR
from optest._backend.messages import Call, Coverage, Reply
from optest._errors import UsageError, is_harness
from optest._result import Decided, Verdict

START_UP_SECONDS = 600
_PATIENCE = 0.25  # Between looks at a silent child, whose own children may hold the pipe open.


class Supervisor:
    def __init__(self, name: str, timeout: float) -> None:
        """Starts the child and returns at once, so that several backends load side by side."""
        self.name, self.timeout = name, timeout
        self._child: _Child | None = _Child(name)

    @cached_property
    def coverage(self) -> Coverage:
        return self._ready().coverage

    def run(self, call: Call) -> Reply:
        try:
            child = self._ready()
        except UsageError as error:
            raise Decided(Verdict("not_run", message=f"the backend did not start again: {error}")) from None
        try:
            answer = child.ask(call, self.timeout)
        except BaseException:
            self.close(grace=0)
            raise
        if isinstance(answer, Verdict):
            if answer.symptom == DEVICE_ERROR:
                self.close(grace=0)
            raise Decided(answer)
        return answer

    def close(self, grace: float = 2) -> None:
        child, self._child = self._child, None
        if child:
            child.stop(grace)

    def _ready(self) -> "_Child":
        child = self._child = self._child or _Child(self.name)
        try:
            child.coverage  # noqa: B018 - waits for start-up, outside any case's time
        except BaseException:
            self.close(grace=0)
            raise
        return child


class _Child:
    def __init__(self, name: str) -> None:
        self.name = name
        ours, theirs = socket.socketpair()
        self.channel = Channel(ours)
        self.stack_file = tempfile.TemporaryFile()  # noqa: SIM115 - closed in stop()
        shared = (theirs.fileno(), self.stack_file.fileno())
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-u",
                "-P",
                "-m",
                "optest._backend.worker",
                name,
                *map(str, (os.getpid(), *shared)),
            ],
            stdin=subprocess.DEVNULL,
            pass_fds=shared,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        theirs.close()
        self._poller = select.poll()
        self._poller.register(ours, select.POLLIN)

    @cached_property
    def coverage(self) -> Coverage:
        try:
            greeting = self._receive(START_UP_SECONDS)
        except Decided as decided:
            raise UsageError(f"backend {self.name} cannot load: {decided.verdict.message}") from None
        if isinstance(greeting, str):
            raise UsageError(greeting)
        return greeting

    def ask(self, call: Call, timeout: float) -> Reply | Verdict:
        with suppress(OSError):  # Its death is reported below.
            self.channel.send(call)
        return self._receive(timeout)

    def stop(self, grace: float) -> None:
        self.channel.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.stack_file.close()

    def _receive(self, timeout: float) -> Any:
        deadline = time.monotonic() + timeout
        while not self._poller.poll(1000 * min(_PATIENCE, timeout)):
            if self.process.poll() is not None:
                raise self._crash()
            if time.monotonic() > deadline:
                self.process.send_signal(signal.SIGUSR1)
                self._wait_briefly()
                raise Decided(Verdict("timeout", "timeout", f"no answer within {timeout:g} s{self._stack()}"))
        try:
            return self.channel.receive()
        except EOFError:
            raise self._crash() from None

    def _crash(self) -> Decided:
        status = self._wait_briefly()
        if status is None or status >= 0:
            return Decided(
                Verdict("crash", "exit", f"the process ended with exit status {status}{self._stack()}")
            )
        name = next((number.name for number in signal.Signals if number == -status), f"signal {-status}")
        hint = " (out of memory?)" if name == "SIGKILL" else ""
        return Decided(Verdict("crash", name, f"the process was killed by {name}{hint}{self._stack()}"))

    def _wait_briefly(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        return self.process.returncode

    def _stack(self) -> str:
        self.stack_file.seek(0)
        lines = self.stack_file.read().decode(errors="replace").splitlines()
        frames = [
            line for line in lines if line.startswith('  File "') and not is_harness(line.split('"')[1])
        ]
        return "".join(f"\n{line}" for line in frames[:8])
