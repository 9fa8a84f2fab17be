"""Which backends a place stands for."""

import os
import re
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from optest._backend.api import Backend
from optest._base.errors import UsageError

Source = Backend | str  # A backend, or what `--backend` would call it.


def sources_at(place: Any, chosen: list[Source]) -> list[Source]:
    """`chosen` has the class's own backend, or else those of --optest-backend."""
    if isinstance(place, Backend | str | os.PathLike):
        return [place if isinstance(place, Backend) else os.fspath(place)]
    if chosen:
        return chosen
    if match := re.fullmatch(r"Place\((cpu|\w+:\d+)\)", repr(place)):
        return ["paddle" if match[1] == "cpu" else f"optest.paddle.devices:{match[1].replace(':', '_')}"]
    advice = "give a backend or its name, or say which stands for it in `backend` or --optest-backend"
    raise UsageError(f"the place {place!r} is no backend: {advice}")


def eagerly(backend: Backend) -> AbstractContextManager[Any]:
    """Paddle's test files turn on static graphs as they are imported, but a kernel must run at once."""
    if paddle := sys.modules.get("paddle"):
        return paddle.base.dygraph.guard(getattr(backend, "paddle_device", None))
    return nullcontext()
