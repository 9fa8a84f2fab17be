"""Pickled messages over a socket, between the harness and a backend's process."""

import pickle
import socket
from contextlib import suppress
from typing import Any

_BUFFER_BYTES = 4 << 20  # Or as many as the system allows. A full buffer costs a switch of process.


class Channel:
    """The two ends take turns, so a message never waits unseen in the reader's buffer."""

    def __init__(self, end: socket.socket) -> None:
        with suppress(OSError):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self.socket, self._reader = end, end.makefile("rb")

    def send(self, message: Any) -> None:
        self.socket.sendall(pickle.dumps(message, protocol=5))

    def receive(self) -> Any:
        """Raises EOFError if the other end is gone."""
        try:
            return pickle.load(self._reader)  # It reads each array straight into its final memory.
        except (OSError, pickle.UnpicklingError):
            raise EOFError from None

    def close(self) -> None:
        self._reader.close()
        self.socket.close()
