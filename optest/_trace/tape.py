"""Reverse-mode differentiation, by element.

Every floating element that a step makes gets a number, its cell. Whatever moves or overwrites elements does
the same to their cells, so views, indexing and writes in place need no rules. Cell 0 is for constants.

A complex cell holds the c for which the objective changes by Re(c·dz), which is the conjugate of a gradient.
So a holomorphic step only multiplies by its slope, as a real one does.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from optest._base.parts import squared, sums_by_place
from optest._trace.noise import Exact

Cells = int | np.ndarray  # The first of a run in C order, or each one.
Pull = Callable[
    [int, np.ndarray, Exact], np.ndarray
]  # An operand's cotangent, by position, from the result's.


class Step(NamedTuple):
    start: int
    shape: tuple[int, ...]
    sources: list[Cells | None]
    pull: Pull | None  # None for a copy of its one source, in which elements may repeat.
    is_peak: bool
    is_complex: bool


class Tape:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.size = 1
        self.has_shift = False  # Whether a maximum was subtracted.
        self.has_complex = False

    def allot(self, values: np.ndarray) -> int:
        start, self.size = self.size, self.size + values.size
        self.has_complex |= values.dtype.kind == "c"
        return start

    def record(
        self, values: np.ndarray, sources: list[Cells | None], pull: Pull | None, is_peak: bool = False
    ) -> int:
        self.steps.append(
            Step(self.allot(values), values.shape, sources, pull, is_peak, values.dtype.kind == "c")
        )
        return self.steps[-1].start

    def adjoints(
        self,
        seeds: Sequence[tuple[Cells, np.ndarray]],
        rounding: Exact,
        clean: np.ndarray | None,
        is_mirrored: bool,
    ) -> np.ndarray:
        """The cotangent of every cell. `clean` holds those of a run without noise."""
        is_complex = self.has_complex or any(np.iscomplexobj(cotangent) for _, cotangent in seeds)
        adjoints = np.zeros(self.size, complex if is_complex else float)
        for cells, cotangent in seeds:
            _add(adjoints, cells, cotangent)
        for step in reversed(self.steps):
            run = slice(step.start, step.start + math.prod(step.shape))
            cotangent = adjoints[run].reshape(step.shape)
            exact = clean[run].reshape(step.shape) if clean is not None and len(clean) == self.size else None
            if not step.is_complex:
                cotangent, exact = cotangent.real, None if exact is None else exact.real
            if step.is_peak and self.has_shift and exact is not None:
                cotangent = _unless_noise(cotangent, exact)
            if step.pull is None:
                _scatter(adjoints, np.asarray(step.sources[0]), cotangent, rounding)
                continue
            live = [(position, source) for position, source in enumerate(step.sources) if source is not None]
            for order, (position, source) in enumerate(live):
                # A kernel may work out each path in its own way, so errors that both inherit need not cancel.
                own = 2 * exact - cotangent if order and exact is not None and is_mirrored else cotangent
                _add(adjoints, source, step.pull(position, own, rounding))
        return adjoints


def _add(adjoints: np.ndarray, cells: Cells, terms: np.ndarray) -> None:
    if isinstance(cells, int):
        own = adjoints[cells : cells + terms.size].reshape(terms.shape)
        own += terms
    else:
        np.add.at(adjoints, cells.reshape(-1), np.broadcast_to(terms, cells.shape).reshape(-1))


def _scatter(adjoints: np.ndarray, cells: np.ndarray, terms: np.ndarray, rounding: Exact) -> None:
    is_live = cells > 0
    if not (rounding.is_noisy and is_live.any()):
        return _add(adjoints, cells, terms)
    cells, terms = cells[is_live], terms[is_live]
    first, last = cells.min(), cells.max()
    if last - first < 4 * cells.size:
        targets, places = np.arange(first, last + 1), cells - first
    else:
        targets, places = np.unique(cells, return_inverse=True)
    counts = np.bincount(places)
    if counts.max() == 1:
        return _add(adjoints, cells, terms)
    add_up = partial(sums_by_place, places)
    squares = partial(rounding.squares_of_runs, add_up, terms)
    adjoints[targets] += rounding.summed(add_up(rounding.rounded(terms)), squares, counts)


def _unless_noise(cotangent: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """Kernels send nothing back through a maximum that is only a shift. That would cancel their errors."""
    return np.where(np.abs(cotangent - clean) < np.abs(clean) / 2, cotangent, clean)


def scaled(cotangent: np.ndarray, slope: Any) -> np.ndarray:
    """Where no cotangent arrives, the slope does not matter, though it be infinite."""
    terms = cotangent * slope
    return np.where(cotangent == 0, 0.0, terms) if np.isnan(terms.sum()) else terms


def summed_to(shape: tuple[int, ...], terms: np.ndarray, rounding: Exact) -> np.ndarray:
    """Undoes broadcasting."""
    if terms.size == math.prod(shape):
        return terms.reshape(shape)
    padded = (1,) * (terms.ndim - len(shape)) + shape
    axes = tuple(axis for axis, extent in enumerate(padded) if extent == 1)
    total = terms.sum(axes)
    total = rounding.summed(total, lambda: squared(terms).sum(axes), terms.size / max(total.size, 1))
    return np.reshape(rounding.rounded(total), shape)
