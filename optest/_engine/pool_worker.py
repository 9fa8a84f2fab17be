"""The far side of the pool."""

import json
import os
import pickle
import re
import signal
import threading
import traceback
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from optest._base.errors import UsageError
from optest._base.process import collect_less_often, die_with_parent
from optest._base.text import printable
from optest._engine.run import Run

_SECONDS_BETWEEN_DELIVERIES = 0.1


def serve(channel: Any, folder: str, named: list[str]) -> None:
    """Do each task that comes, until the channel closes. None is that of shutting the backends down.

    Text in place of lines says why it cannot go on.
    """
    settle_in(folder, named)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the controller to act on.
    collect_less_often()
    try:
        settings, waivers, work = pickle.loads(channel.receive())
        with Run(settings, waivers) as run:
            for task in map(pickle.loads, channel):
                _deliver(channel, map(json.dumps, run.shut_down()) if task is None else work(run, task))
    except UsageError as error:
        channel.send(printable(str(error)))
    except Exception:
        channel.send(printable(f"a fault in optest:\n{traceback.format_exc()}"))


def settle_in(controller_folder: str, named: Iterable[str]) -> None:
    """End with the controller, and move to its folder if the files that it names are there and not here."""
    die_with_parent(os.getppid())
    paths = [re.sub(r":\w+$", "", name) for name in named]
    if any(not Path(path).exists() and Path(controller_folder, path).exists() for path in paths):
        os.chdir(controller_folder)


def _deliver(channel: Any, lines: Iterable[str]) -> None:
    """A thread sends the lines, so that those before a hang do not wait for its end."""
    unsent: deque[str] = deque()
    finished = threading.Event()

    def send(is_done: bool) -> None:
        channel.send(([unsent.popleft() for _ in range(len(unsent))], is_done))

    def keep_sending() -> None:
        while not finished.wait(_SECONDS_BETWEEN_DELIVERIES):
            if unsent:
                send(is_done=False)

    sender = threading.Thread(target=keep_sending, daemon=True)
    sender.start()
    try:
        for line in lines:
            unsent.append(line)
    finally:
        finished.set()
        sender.join()
    send(is_done=True)
