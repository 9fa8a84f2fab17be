"""Keeping a function's recorded steps, since it is called many times on each case's shapes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from optest._base.operands import Ragged
from optest._libraries.trees import leaves, mapped
from optest._trace.array import Trace, Traced

Program = TypeVar("Program")
_MOST_KEPT = 64


class Programs(Generic[Program]):
    def __init__(self) -> None:
        self._kept: dict[str, Program] = {}

    def get(
        self,
        arguments: Sequence[Any],
        keywords: Mapping[str, Any],
        dtypes: Sequence[np.dtype],
        record: Callable[[], Program],
    ) -> Program:
        if any(isinstance(one, np.ndarray) for one in leaves(keywords)):
            return record()
        outlines = [[one.data, *one.lengths] if isinstance(one, Ragged) else one for one in arguments]
        key = repr(
            (mapped(lambda one: getattr(one, "shape", one), outlines), keywords, [d.str for d in dtypes])
        )
        if key not in self._kept:
            program = record()
            if getattr(program, "depends_on_values", False):
                return program
            if len(self._kept) >= _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[key] = program
        return self._kept[key]


def trace_of(arrays: Sequence[Any]) -> Trace | None:
    return next((one.trace for one in arrays if isinstance(one, Traced)), None)
