"""The one pool: processes, near or far, that execnet starts and connects. Each has a Run of its own."""

import json
import os
import pickle
import re
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Literal

import numpy as np

from optest._base.errors import UsageError
from optest._base.text import printable
from optest._base.version import __version__
from optest._engine.run import Run
from optest._results.verdict import Problem

Stage = Literal["running", "done", "lost"]
Delivery = tuple[Any, list[str], Stage]  # A task, more of its lines, and how it stands after them.

LOCAL = "popen"
_ATTEMPTS = 2  # At a task whose worker dies. A kernel cannot cause that, but the machine can.
_RESTARTS = 4  # For each worker.
_SECONDS_TO_END = 10

# The far side may have another optest or none, so this much cannot be part of it.
_BOOTSTRAP = """
import os, pickle, sys
path, version, folder, named = pickle.loads(channel.receive())
sys.path[:] = path or sys.path
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
import optest
assert optest.__version__ == version, f"it has optest {optest.__version__}, not {version}"
from optest._engine.pool_worker import serve
serve(channel, folder, named)
"""


def worker_specs(count: str, remote: Sequence[str] = ()) -> list[str]:
    """One execnet specification for each worker that -n and --tx ask for."""
    if count == "auto":
        count = str(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count())
    if not count.isdecimal():
        raise UsageError(f"-n takes a number of workers or 'auto', not {count!r}")
    specs = [LOCAL] * int(count)
    for text in remote:
        times, spec = match.groups() if (match := re.fullmatch(r"(\d+)\*(.+)", text)) else ("1", text)
        specs += [spec] * int(times)
    return specs


def worker_limit(run: Run) -> int | None:
    return min(filter(None, (target.coverage.max_workers for target in run.targets)), default=None)


def useful_workers(specs: list[str], run: Run, tasks: int) -> list[str]:
    """None, where this process would do as well."""
    specs = specs[: worker_limit(run)][:tasks]
    return [] if specs == [LOCAL] else specs


def spread(
    run: Run,
    work: Callable[[Run, Any], Iterable[str]],
    tasks: Sequence[Any],
    specs: Sequence[str],
    turn_of: Callable[[Any], Any] = lambda task: 0,
    is_over: Callable[[], bool] = lambda: False,
) -> Generator[Delivery, None, None]:
    """The lines of `work(run, task)` as they come. A task that is lost starts again from its first.

    Each worker takes its share by `turn_of`, and starts no more of it once the run `is_over`.
    Only text comes back, so a worker cannot run code here. Close the generator to end the workers at once.
    """
    for target in run.targets:
        target.executor.close()  # Leave the device to the workers. It starts again if it is called.
    pool = _Pool(run, work, tasks, specs, turn_of, is_over)
    try:
        yield from pool.deliveries()
        run.worker_problems += pool.last_words()
        pool.group.terminate(_SECONDS_TO_END)
    finally:
        pool.group.terminate(0)


@dataclass(eq=False)
class _Worker:
    spec: str
    share: deque[int]  # The positions of the tasks that are left to it.
    restarts: int = 0
    channel: Any = None  # None once it is dead.
    task: int | None = None


class _Pool:
    def __init__(
        self, run: Run, work: Any, tasks: Sequence[Any], specs: Sequence[str], turn_of: Any, is_over: Any
    ) -> None:
        import execnet

        self.run, self.work, self.tasks, self.is_over = run, work, tasks, is_over
        self.group = execnet.Group()
        self.group.set_execmodel("thread", remote_execmodel="main_thread_only")
        self.inbox: SimpleQueue[tuple[_Worker, Any]] = SimpleQueue()
        self.deaths: Counter[int] = Counter()
        # Neighbours share a plan and compiled kernels, so each worker starts on a stretch of its own.
        stretches = (stretch.tolist() for stretch in np.array_split(range(len(tasks)), len(specs)))
        shares = [deque(sorted(own, key=lambda position: turn_of(tasks[position]))) for own in stretches]
        self.workers = list(map(_Worker, specs, shares))

    def deliveries(self) -> Iterator[Delivery]:
        for worker in self.workers:
            self._start(worker)
        while any(worker.task is not None for worker in self.workers):
            worker, message = self.inbox.get()
            if worker.task is None:  # It died with nothing to do.
                worker.channel = None
                continue
            task = self.tasks[worker.task]
            if message is None:
                self._replace(worker, worker.task)
                yield task, [], "lost"
            elif isinstance(message, str):
                raise UsageError(printable(message))
            else:
                lines, is_done = message
                if is_done:
                    self._assign(worker)  # First, so that it works while these lines are dealt with.
                yield task, lines, "done" if is_done else "running"

    def last_words(self) -> Iterator[Problem]:
        """Have each worker shut its backends down."""
        waiting = {worker for worker in self.workers if worker.channel}
        for worker in waiting:
            _send(worker, None)
        while waiting:
            worker, message = self.inbox.get()
            if worker in waiting and isinstance(message, tuple):
                yield from (Problem(*json.loads(line)) for line in message[0])
            if not isinstance(message, tuple) or message[1]:
                waiting.discard(worker)

    def _start(self, worker: _Worker) -> None:
        settings = self.run.settings
        try:
            gateway = self.group.makegateway(worker.spec)
            worker.channel = gateway.remote_exec(_BOOTSTRAP)
        except Exception as error:  # execnet has no class of its own for a worker that does not start.
            cause = f"{type(error).__name__}: {error}"
            raise UsageError(printable(f"the worker {worker.spec} cannot start: {cause}")) from None
        worker.channel.setcallback(lambda message: self.inbox.put((worker, message)), endmarker=None)
        is_this_python = gateway.spec.popen and not (gateway.spec.python or gateway.spec.via)
        path = sys.path if is_this_python else None
        _send(worker, (path, __version__, os.getcwd(), [*settings.backends, *settings.specs]))
        _send(worker, (settings, self.run.waivers, self.work))
        self._assign(worker)

    def _assign(self, worker: _Worker) -> None:
        longest = max((other.share for other in self.workers), key=len)
        worker.task = None
        if longest and not self.is_over():
            worker.task = worker.share.popleft() if worker.share else longest.pop()
            _send(worker, self.tasks[worker.task])

    def _replace(self, worker: _Worker, task: int) -> None:
        try:
            worker.channel.waitclose()
        except worker.channel.RemoteError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise UsageError(printable(f"the worker {worker.spec} cannot start: {cause}")) from None
        except EOFError:
            pass
        worker.channel.gateway.exit()
        self.deaths[task] += 1
        if self.deaths[task] < _ATTEMPTS:
            worker.share.appendleft(task)
        worker.channel, worker.task, worker.restarts = None, None, worker.restarts + 1
        with suppress(UsageError):  # Its machine may be gone. The others then take its share.
            if worker.restarts <= _RESTARTS:
                self._start(worker)
        for other in self.workers:
            if other.channel and other.task is None:
                self._assign(other)


def _send(worker: _Worker, message: Any) -> None:
    with suppress(OSError):  # Its death shows in the inbox.
        worker.channel.send(pickle.dumps(message))
