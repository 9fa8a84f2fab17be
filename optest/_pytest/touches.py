"""What OpTest classes tell `--optest-cover`."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple


class Touch(NamedTuple):
    """The ops that an OpTest called on a backend."""

    backend: Any
    source: str | None  # What `--backend` would call it.
    ops: list[str]
    guard: Callable[[], AbstractContextManager[Any]]  # Around its kernels, in this process.


touches: deque[Touch] = deque(maxlen=1024)  # Of the test that is running. Without the option, none leaves.
