"""Forward-mode differentiation, on top of a trace.

Each step's tangent is worked out in further traced steps. So it is rounded as they are, and the tape can
differentiate it in turn. Tangents are found by cell, and so moves and writes need no rules here either.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from optest._trace import pushes
from optest._trace.array import FUNCTION_RULES, UFUNC_RULES, Trace, Traced, Untraceable
from optest._trace.elementwise import written_into
from optest._trace.functions import combined
from optest._trace.tape import Cells, Tape

_current: ContextVar["Tangents | None"] = ContextVar("tangents", default=None)


class Tangents:
    def __init__(self, trace: Trace, holds_shifts: bool) -> None:
        """With `holds_shifts`, a maximum has no tangent, and nor has a mean that is subtracted."""
        self.trace, self.holds_shifts = trace, holds_shifts
        self.has_shift = False  # Whether either was subtracted.
        self.tape = trace.tape = trace.tape or Tape()
        self._starts: list[int] = []  # The first cell of each run that has a tangent, ascending.
        self._runs: list[Traced] = []
        self._seen = len(self.tape.steps)

    def seeded(self, operand: Traced, tangent: Traced) -> Traced:
        """An input, to be used in the operand's place."""
        start = operand.start or self.tape.allot(operand.values)
        self._keep(start, tangent)
        return Traced(self.trace, operand.values, operand.storage, start)

    def of(self, operand: Any) -> Any:
        """Its tangent, or None for a constant."""
        if not (isinstance(operand, Traced) and operand.is_floating and operand.is_live):
            return None
        if _current.get() is self:
            self._follow_copies()
        return self._gathered(operand.source(), operand.shape)

    def give(self, result: Any, tangent: Any) -> None:
        """To what a step has just made."""
        if tangent is None or not (isinstance(result, Traced) and result.is_floating and result.size):
            return
        cells = result.source()
        if cells is not None:
            first = cells if isinstance(cells, int) else int(cells.flat[0])
            if not isinstance(cells, int) and cells.flat[-1] != first + result.size - 1:
                raise Untraceable
            tangent = self.trace.lift(tangent)
            if tangent.is_complex != result.is_complex:
                tangent = tangent.real if tangent.is_complex else tangent.astype(complex)
            is_whole = tangent.shape == result.shape
            self._keep(first, tangent if is_whole else np.broadcast_to(tangent, result.shape))

    @contextmanager
    def pushing(self, is_on: bool = True) -> Iterator[None]:
        """While it is on, each step gets a tangent."""
        token = _current.set(self if is_on else None)
        try:
            yield
        finally:
            _current.reset(token)

    def push(self, push: Callable[..., Any], step: Callable[..., Any], *arguments: Any, **rest: Any) -> Any:
        with self.pushing(False):
            self._follow_copies()
            result = push(self, step, *arguments, **rest)
            self._seen = len(self.tape.steps)
        return result() if isinstance(result, pushes.Instead) else result

    def _follow_copies(self) -> None:
        for step in self.tape.steps[self._seen :]:
            if step.pull is not None:  # No rule has given it a tangent.
                raise Untraceable
            if (tangent := self._gathered(step.sources[0], step.shape)) is not None:
                is_promoted = step.is_complex and not tangent.is_complex
                self._keep(step.start, tangent.astype(complex) if is_promoted else tangent)
        self._seen = len(self.tape.steps)

    def _keep(self, start: int, tangent: Any) -> None:
        if tangent.size:
            place = bisect_right(self._starts, start)
            self._starts.insert(place, start)
            self._runs.insert(place, tangent)

    def _owner(self, cell: int) -> int | None:
        place = bisect_right(self._starts, cell) - 1
        return place if place >= 0 and cell < self._starts[place] + self._runs[place].size else None

    def _gathered(self, cells: Cells | None, shape: tuple[int, ...]) -> Any:
        if cells is None or not math.prod(shape):
            return None
        if isinstance(cells, int):
            return None if (owner := self._owner(cells)) is None else self._runs[owner].reshape(shape)
        first, last = int(cells.min()), int(cells.max())
        if (owner := self._owner(first)) is not None and owner == self._owner(last):
            return self._runs[owner].moved(lambda run: np.ravel(run)[cells - self._starts[owner]])
        return self._from_several(cells)

    def _from_several(self, cells: np.ndarray) -> Any:
        starts, sizes = np.array([0, *self._starts]), np.array([0, *(run.size for run in self._runs)])
        owners = np.searchsorted(starts, cells, "right") - 1
        owners = np.where(cells < starts[owners] + sizes[owners], owners, 0)
        is_used = np.bincount(owners.ravel(), minlength=len(starts)) * sizes > 0
        if not is_used.any():
            return None
        offsets = 1 + np.cumsum(sizes * is_used) - sizes
        places = np.where(owners > 0, offsets[owners] + cells - starts[owners], 0)

        def pick(*runs: np.ndarray) -> np.ndarray:
            return np.concatenate([np.zeros(1, runs[0].dtype), *map(np.ravel, runs)])[places]

        return combined(self.trace, pick, [self._runs[owner - 1] for owner in np.flatnonzero(is_used)])


def _is_nested(argument: Any) -> bool:
    return isinstance(argument, list | tuple) and any(map(_has_cells, argument))


def _has_cells(argument: Any) -> bool:
    return argument.is_floating if isinstance(argument, Traced) else _is_nested(argument)


def _with_push(rule: Callable[..., Any], push: Any, trace: Trace, *arguments: Any, **keywords: Any) -> Any:
    tangents = _current.get()
    if tangents is None or tangents.trace is not trace:
        return rule(trace, *arguments, **keywords)
    arguments = tuple(trace.lift(one) if _is_nested(one) else one for one in arguments)
    if (out := keywords.pop("out", None)) is None:
        return tangents.push(push, partial(rule, trace), *arguments, **keywords)
    where = keywords.pop("where", True)  # The tangent needs the operands as they were before the write.
    return written_into(
        trace, tangents.push(push, partial(rule, trace), *arguments, **keywords), out[0], where
    )


UFUNC_RULES.update({key: partial(_with_push, UFUNC_RULES[key], one) for key, one in pushes.OF_UFUNCS.items()})
FUNCTION_RULES.update(
    {key: partial(_with_push, FUNCTION_RULES[key], one) for key, one in pushes.OF_FUNCTIONS.items()}
)
