"""The files that a backend's kernels come from."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from optest._backend.base import BackendBase

_INSTALLED = {"site-packages", "dist-packages"}


class Sources(NamedTuple):
    own: list[Path]
    libraries: list[Path]  # Only those that its own modules take something from directly.


def sources_of(backend: BackendBase) -> Sources:
    roots = [backend._home, type(backend), *(kernel.function for kernel in backend._registered.values())]
    unread = {module for root in roots if (module := _module_of(root))}
    packages = {_package_of(module) for root in roots[:2] if (module := _module_of(root))}
    sources, seen = Sources([], []), set()
    while unread:
        seen.add(module := unread.pop())
        if not (file := vars(module).get("__file__")) or _is_common(module):
            continue
        if not _INSTALLED.isdisjoint(Path(file).parts) and _package_of(module) not in packages:
            sources.libraries.append(Path(file))
            continue
        values = list(vars(module).values())
        sources.own.extend([Path(file), *_shared_libraries(values)])
        unread |= {other for value in values if (other := _module_of(value))} - seen
    return sources


def _module_of(value: Any) -> ModuleType | None:
    with suppress(Exception):  # A lazy proxy may do anything when it is asked.
        module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
        return module if isinstance(module, ModuleType) else None
    return None


def _package_of(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _is_common(module: ModuleType) -> bool:
    is_harness = _package_of(module) == "optest" and not module.__name__.startswith("optest.backends.")
    return is_harness or _package_of(module) in sys.stdlib_module_names


def _shared_libraries(values: list[Any]) -> Iterator[Path]:
    return (Path(value._name) for value in values if issubclass(type(value), ctypes.CDLL) and value._name)
