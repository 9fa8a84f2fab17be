"""The child process in which a supervised backend lives."""

import faulthandler
import pickle
import signal
import sys
from multiprocessing.connection import Connection
from typing import Any

from optest._backend.driver import Driver
from optest._backend.lifetime import die_with_parent
from optest._backend.loading import load_backend
from optest._errors import UsageError, describe_exception
from optest._result import Decided


def send(connection: Connection, message: Any) -> None:
    connection.send_bytes(pickle.dumps(message, protocol=5))


def serve(name: str, connection: Connection) -> None:
    """Send the backend's coverage, then answer calls until the parent hangs up."""
    try:
        driver = Driver(load_backend(name))
        send(connection, driver.coverage)
    except Exception as error:
        is_clear = isinstance(error, UsageError)
        send(
            connection,
            str(error) if is_clear else f"backend {name} cannot start: {describe_exception(error)}",
        )
        return
    while True:
        try:
            call = connection.recv()
        except EOFError:
            return
        try:
            send(connection, driver.run(call))
        except Decided as decided:
            send(connection, decided.verdict)


if __name__ == "__main__":
    parent, channel, stack_file = map(int, sys.argv[2:])
    die_with_parent(parent)
    # Both work while a kernel holds the GIL.
    faulthandler.enable(stack_file, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stack_file, all_threads=False, chain=True)
    serve(sys.argv[1], Connection(channel))
