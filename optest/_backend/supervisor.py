"""A backend in a child process, which is timed, killed and replaced so that a crash costs one case."""

import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from optest._backend.channel import Channel
from optest._backend.driver import DEVICE_ERROR
from optest._backend.messages import Call, Coverage, Fetch, Reply
from optest._base.accounts import KERNEL, WAITING, Charging, Seconds, charge
from optest._base.errors import UsageError, is_harness
from optest._base.result import CheckEnded, Outcome

START_UP_SECONDS = 600
_SHUTDOWN_SECONDS = 10
_PATIENCE = 0.25  # Between looks at a silent child, whose own children may hold the pipe open.


@dataclass(eq=False)
class _Order:
    call: Call
    answer: Reply | Outcome | None = None
    seconds: Seconds = field(default_factory=dict)  # That the child spent on it.


class Supervisor:
    def __init__(self, name: str, timeout: float) -> None:
        """Starts the child and returns at once, so that several backends load side by side."""
        self.name, self.timeout = name, timeout
        self._child: _Child | None = _Child(name)
        self._unsent: list[_Order] = []
        self._sent: deque[_Order] = deque()  # The child answers these in turn.
        self._bad_endings: list[str] = []

    @cached_property
    def coverage(self) -> Coverage:
        return self._ready().coverage

    def submit(self, call: Call) -> Fetch:
        self._unsent.append(_Order(call))
        return partial(self._reply_to, self._unsent[-1])

    def close(self, grace: float = 2) -> None:
        """Calls that are still open run only if their replies are asked for: after a hang, few may be."""
        child, self._child, self._unsent = self._child, None, []
        self._sent.clear()
        if child and (ending := child.stop(grace)):
            self._bad_endings.append(ending)

    def shut_down(self) -> list[str]:
        self.close(_SHUTDOWN_SECONDS)
        endings, self._bad_endings = self._bad_endings, []
        return endings

    def _reply_to(self, order: _Order) -> Reply:
        while order.answer is None:
            try:
                child = self._ready()
            except UsageError as error:
                message = f"the backend did not start again: {error}"
                raise CheckEnded(Outcome("not_run", message=message)) from None
            try:
                if not self._sent:
                    self._send(child, order)
                self._receive(child)
            except BaseException:
                self.close(grace=0)
                raise
        charge(order.seconds)
        if isinstance(order.answer, Outcome):
            raise CheckEnded(order.answer)
        return order.answer

    def _send(self, child: "_Child", wanted: _Order) -> None:
        if wanted in self._unsent:
            self._sent, self._unsent = deque(self._unsent), []
        else:
            self._sent.append(wanted)
        with suppress(OSError):  # Its death shows when the answer is due.
            child.channel.send([order.call for order in self._sent])

    def _receive(self, child: "_Child") -> None:
        order, start = self._sent.popleft(), time.monotonic()
        try:
            order.answer, order.seconds = child.receive(self.timeout)
        except CheckEnded as death:
            order.answer, order.seconds = death.outcome, {KERNEL: time.monotonic() - start}
            self.close(grace=0)
        if isinstance(order.answer, Outcome) and order.answer.symptom == DEVICE_ERROR:
            self.close(grace=0)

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
        self.channel = Channel(ours, self._wait)
        self.stack_file = tempfile.TemporaryFile()  # noqa: SIM115 - closed in stop()
        shared = (theirs.fileno(), self.stack_file.fileno())
        worker = [sys.executable, "-u", "-P", "-m", "optest._backend.worker"]
        self.process = subprocess.Popen(
            [*worker, name, *map(str, (os.getpid(), *shared))],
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
            greeting = self.receive(START_UP_SECONDS)
        except CheckEnded as ended:
            raise UsageError(f"backend {self.name} cannot load: {ended.outcome.message}") from None
        if isinstance(greeting, str):
            raise UsageError(greeting)
        return greeting

    def receive(self, timeout: float) -> Any:
        """The next message. Raises CheckEnded if the process dies or hangs first."""
        self._timeout, self._deadline = timeout, time.monotonic() + timeout
        try:
            with Charging(WAITING):
                return self.channel.receive()
        except EOFError:
            raise self._crash() from None

    def stop(self, grace: float) -> str | None:
        """Returns what went wrong, if it is given time to end by itself and ends badly."""
        self.channel.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        ending = self._crash().outcome.message if grace and self.process.returncode else None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.stack_file.close()
        return ending

    def _wait(self) -> None:
        while not self._poller.poll(1000 * min(_PATIENCE, self._timeout)):
            if self.process.poll() is not None:
                raise EOFError
            if time.monotonic() > self._deadline:
                self.process.send_signal(signal.SIGUSR1)
                self._wait_briefly()
                message = f"no answer within {self._timeout:g} s{self._stack()}"
                raise CheckEnded(Outcome("timeout", "timeout", message))

    def _crash(self) -> CheckEnded:
        status = self._wait_briefly()
        if status is None or status >= 0:
            message = f"the process ended with exit status {status}{self._stack()}"
            return CheckEnded(Outcome("crash", "exit", message))
        name = next((number.name for number in signal.Signals if number == -status), f"signal {-status}")
        hint = " (out of memory?)" if name == "SIGKILL" else ""
        return CheckEnded(Outcome("crash", name, f"the process was killed by {name}{hint}{self._stack()}"))

    def _wait_briefly(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        return self.process.returncode

    def _stack(self) -> str:
        self.stack_file.seek(0)
        lines = self.stack_file.read().decode(errors="replace").splitlines()
        frames = [line for line in lines if line.startswith('  File "')]
        frames = [line for line in frames if not is_harness(line.split('"')[1])]
        return "".join(f"\n{line}" for line in frames[:8])
