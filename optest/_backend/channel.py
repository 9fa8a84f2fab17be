"""Pickled messages over a socket, between the harness and a backend's process."""

import io
import pickle
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_BUFFER_BYTES = 4 << 20  # Or as many as the system allows. A full buffer costs a switch of process.


class Channel:
    def __init__(self, end: socket.socket, wait: Callable[[], None] = lambda: None) -> None:
        """`wait` runs before each read of the socket, and may raise rather than let it block."""
        with suppress(OSError):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self._stream = _Stream(end, wait)
        self._reader = io.BufferedReader(self._stream, 1 << 16)

    def send(self, message: Any) -> None:
        pickle.dump(message, self._stream, protocol=5)  # It writes each large array from where it lies.

    def receive(self) -> Any:
        """Raises EOFError if the other end is gone."""
        try:
            return pickle.load(self._reader)  # It reads each array straight into its final memory.
        except (OSError, pickle.UnpicklingError):
            raise EOFError from None

    def close(self) -> None:
        self._stream.end.close()


class _Stream(io.RawIOBase):
    def __init__(self, end: socket.socket, wait: Callable[[], None]) -> None:
        self.end, self.wait = end, wait

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.wait()
        return self.end.recv_into(buffer)

    def write(self, data: Any) -> int:
        view = pickle.PickleBuffer(data).raw()  # The data may be an array in Fortran order.
        self.end.sendall(view)
        return len(view)
