"""The child process in which a supervised backend lives."""

import faulthandler
import signal
import socket
import sys
from contextlib import suppress

from optest._backend.channel import Channel
from optest._backend.driver import DEVICE_ERROR, Driver
from optest._backend.lookup import load_backend
from optest._backend.messages import Call
from optest._base.accounts import Bill
from optest._base.errors import UsageError, describe_exception
from optest._base.process import die_with_parent, keep_memory_warm
from optest._base.result import CheckEnded


def serve(name: str, channel: Channel) -> None:
    """Send the backend's coverage, then answer calls until the parent hangs up."""
    try:
        driver = Driver(load_backend(name))
        coverage = driver.coverage
    except Exception as error:
        is_clear = isinstance(error, UsageError)
        channel.send(str(error) if is_clear else f"backend {name} cannot start: {describe_exception(error)}")
        return
    channel.send(coverage)
    while True:
        _answer(driver, channel.receive(), channel)


def _answer(driver: Driver, calls: list[Call], channel: Channel) -> None:
    """Each answer leaves before the next call starts, so the first one missing is the call that died."""
    for call in calls:
        bill = Bill()
        try:
            with bill:
                reply = driver.run(call)
            channel.send((reply, bill.seconds))
        except CheckEnded as ended:
            channel.send((ended.outcome, bill.seconds))
            if ended.outcome.symptom == DEVICE_ERROR:
                return


if __name__ == "__main__":
    parent, descriptor, stack_file = map(int, sys.argv[2:])
    die_with_parent(parent)
    # Both work while a kernel holds the GIL.
    faulthandler.enable(stack_file, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stack_file, all_threads=False, chain=True)
    keep_memory_warm()
    with suppress(EOFError, ConnectionError):
        serve(sys.argv[1], Channel(socket.socket(fileno=descriptor)))
