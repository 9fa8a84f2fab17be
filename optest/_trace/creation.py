"""NumPy's functions that make arrays. They ask no argument for leave, so they are replaced during a trace."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from optest._trace.array import Trace, bare, holds_traced
from optest._trace.functions import made

_current: ContextVar[Trace | None] = ContextVar("trace", default=None)
_one_at_a_time = threading.RLock()


@dataclass
class Masked:
    """Stands for a masked array, in a result. Computing with it ends the trace."""

    data: Any


def _converted(function: Any, trace: Trace, source: Any, dtype: Any = None, **keywords: Any) -> Any:
    if not holds_traced(source):
        return made(trace, function(source, trace.widened(dtype)[0], **keywords))
    array = trace.lift(source)
    is_copy = function.__name__ == "array" and keywords.get("copy", True) is True
    return array.astype(array.dtype if dtype is None else dtype, copy=is_copy)


def _new(function: Any, trace: Trace, *arguments: Any, **keywords: Any) -> Any:
    return made(trace, function(*bare(arguments, trace.escaped), **keywords))


def _counted(function: Any, trace: Trace, *arguments: Any, **keywords: Any) -> Any:
    """Whole numbers are traced too, since coordinates and angles are worked out from them."""
    return trace.lift(function(*bare(arguments), **keywords))


_REPLACEMENTS: dict[Callable[..., Any], list[tuple[Any, str]]] = {
    _converted: [(np, name) for name in ("array", "asarray", "asanyarray", "ascontiguousarray")],
    _new: [(np, name) for name in ("zeros", "ones", "empty", "full", "eye", "linspace")],
    _counted: [(np, "arange")],
    lambda _, trace, data, *rest, **keywords: Masked(data): [(np.ma, "array"), (np.ma, "masked_array")],
    lambda _, trace, condition, data, **keywords: Masked(data): [(np.ma, "masked_where")],
}


def _replacement(original: Any, rule: Callable[..., Any]) -> Any:
    @wraps(original, updated=())
    def replacement(*arguments: Any, **keywords: Any) -> Any:
        trace, caller = _current.get(), sys._getframe(1).f_globals.get("__name__", "")
        if trace is None or caller.startswith(("numpy.", "optest._")):
            return original(*arguments, **keywords)
        return rule(original, trace, *arguments, **keywords)

    return replacement


_SWAPS = [
    (module, name, getattr(module, name), _replacement(getattr(module, name), rule))
    for rule, places in _REPLACEMENTS.items()
    for module, name in places
]


@contextmanager
def making_traced(trace: Trace) -> Iterator[None]:
    """Other threads, and NumPy itself, still get plain arrays."""
    with _one_at_a_time:
        token = _current.set(trace)
        for module, name, _, replacement in _SWAPS:
            setattr(module, name, replacement)
        try:
            yield
        finally:
            for module, name, original, _ in _SWAPS:
                setattr(module, name, original)
            _current.reset(token)


@contextmanager
def making_plain() -> Iterator[None]:
    """For a library's own code, inside a trace."""
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)
