"""The array that a traced function gets, and the state of one such call."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from optest._base.dtypes import is_float, is_storage, wide_of
from optest._trace.noise import EXACT, Dtypes, Exact, Noise
from optest._trace.tape import Cells, Pull, Tape

MOST_STEPS = 20_000  # A loop over single elements would take minutes to follow.
WIDE = np.dtype(float), np.dtype(complex)
_NO_DTYPES: Dtypes = frozenset()

# What kernels treat in a way of their own. A peak is a row's maximum; a logistic, a number plus an exp.
Role = Literal["", "peak", "exp", "sum", "exp sum", "logistic"]

# By a ufunc's method, or by function. Each rule takes the trace first. The modules beside this fill them.
UFUNC_RULES: dict[str, Callable[..., Any]] = {}
FUNCTION_RULES: dict[Any, Callable[..., Any]] = {}


class Untraceable(Exception):
    """No rule covers this use of a function."""


@dataclass(slots=True)
class Storage:
    """What the views of one array share."""

    dtypes: Dtypes  # Of the tensors and casts that its values depend on.
    is_written: bool = False


class Trace:
    def __init__(self, noise: Noise | None = None, tape: Tape | None = None, unseen: float = 0) -> None:
        """`unseen` is the relative error of the sums in code that cannot be followed."""
        self.noise, self.tape, self.unseen = noise, tape, unseen
        self.has_cast = self.has_escaped = self.has_tie = False
        self.adds_masks = False  # A mask that selects a very low score then lets NaN through, as a sum does.
        self.choices: list[np.ndarray] = []  # What a formula's topk, sort or argmax has picked.
        self.lossy_line: str | None = None  # Where a value was narrowed out of reach.
        self.peak: Any = 0.0  # The maximum that was last subtracted.
        self.inner_extent = 0  # Of the last product of matrices.
        self.steps = 0

    def at(self, dtypes: Dtypes) -> Exact:
        return self.noise.at(dtypes) if self.noise else EXACT

    def input(self, values: np.ndarray, dtype: np.dtype, needs_gradient: bool) -> "Traced":
        """No kernel computes in a storage dtype, so an input in one sets no precision."""
        storage = Storage(frozenset([dtype]) if is_float(dtype) and not is_storage(dtype) else _NO_DTYPES)
        return Traced(self, values, storage, self.tape.allot(values) if self.tape and needs_gradient else 0)

    def lift(self, operand: Any) -> "Traced":
        """Anything that NumPy takes for an array."""
        if isinstance(operand, Traced):
            return operand
        if isinstance(operand, list | tuple) and holds_traced(operand):
            return FUNCTION_RULES[np.stack](self, [self.lift(item) for item in operand])
        if isinstance(operand, np.ma.MaskedArray):
            raise Untraceable
        values = np.asarray(operand)
        wide, cast = self.widened(values.dtype)
        return Traced(self, values.astype(wide, copy=False), Storage(cast))

    def widened(self, dtype: Any) -> tuple[Any, Dtypes]:
        """The dtype to compute in where this one is asked for, and the rounding that it stands for."""
        if dtype is None or (dtype := np.dtype(dtype)) in WIDE or not is_float(dtype):
            return dtype, _NO_DTYPES
        self.has_cast = True
        return np.dtype(wide_of(dtype)), frozenset([dtype])

    def stored_as(self, values: Any, dtype: np.dtype) -> "Traced":
        """Values that another library keeps in a floating dtype, and that are rounded so from here on."""
        if not (isinstance(values, Traced) and values.is_floating):
            return self.input(np.asarray(bare(values)).astype(wide_of(dtype), copy=False), dtype, False)
        if values.values.dtype != wide_of(dtype):
            values = values.astype(wide_of(dtype))
        if dtype not in values.storage.dtypes:
            values.storage.dtypes |= {dtype}
        return values

    def is_taped(self, operands: Sequence["Traced"]) -> bool:
        return self.tape is not None and any(operand.is_live for operand in operands)

    def result(
        self, values: Any, operands: Sequence["Traced"], pull: Pull | None = None, role: Role = ""
    ) -> Any:
        """Without `pull`, no gradient passes. Truth values, and single whole numbers, are left plain."""
        self.count_step()
        if values.dtype not in WIDE and (values.dtype.kind not in "iu" or not values.ndim):
            return values
        start = 0
        if pull and self.tape and values.dtype in WIDE:
            start = self.tape.record(values, [one.source() for one in operands], pull, role == "peak")
        return Traced(self, np.asarray(values), Storage(dtypes_of(operands)), start, role)

    def count_step(self) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS and not self.has_cast:
            raise Untraceable

    def escaped(self, operand: "Traced") -> np.ndarray:
        """The values for code that cannot be followed, with errors that stand for all of its roundings."""
        if not operand.is_floating:
            return operand.values
        self.has_escaped = True
        if not self.noise:
            return operand.values
        rounding = self.noise.at(operand.storage.dtypes)
        return np.asarray(rounding.rounded(operand.values, rounding.unseen(self.unseen)))


class Traced(NDArrayOperatorsMixin):
    __slots__ = ("_cells", "role", "start", "storage", "trace", "values")

    def __init__(
        self, trace: Trace, values: np.ndarray, storage: Storage, start: Any = 0, role: Role = ""
    ) -> None:
        """`start` is its first cell, 0 for a constant, or all its cells if it is a view."""
        self.trace, self.values, self.storage, self.role = trace, values, storage, role
        self.start: int | None = start if isinstance(start, int) else None
        self._cells: np.ndarray | None = None if isinstance(start, int) else start

    @property
    def is_floating(self) -> bool:
        return self.values.dtype in WIDE

    @property
    def is_complex(self) -> bool:
        return self.values.dtype.kind == "c"

    @property
    def is_live(self) -> bool:
        """Whether a gradient may pass through it."""
        return self.start != 0 or self.storage.is_written

    @property
    def cells(self) -> np.ndarray:
        if self._cells is None:
            self._cells = np.zeros_like(
                self.values, np.intp
            )  # In the same order, so that the same are views.
            if self.start:
                self._cells[...] = np.arange(self.start, self.start + self.values.size).reshape(
                    self.values.shape
                )
        return self._cells

    def source(self) -> Cells | None:
        """Its cells as they are now."""
        if self.start is not None and not self.storage.is_written:
            return self.start or None
        return self.cells.copy()

    def moved(self, move: Callable[[np.ndarray], Any]) -> Any:
        """After something that only rearranges, picks or repeats elements."""
        values = move(self.values)
        cells = move(self.cells) if self.trace.tape and self.is_floating else None
        return placed(self.trace, values, cells, [self])

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return UFUNC_RULES[method](self.trace, ufunc, *inputs, **keywords)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        rule = FUNCTION_RULES.get(function) or partial(FUNCTION_RULES[None], function)
        return rule(self.trace, *arguments, **keywords)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if self.is_floating and dtype is not None and is_float(np.dtype(dtype)) and dtype not in WIDE:
            frame = sys._getframe(1)
            self.trace.lossy_line = f"{frame.f_code.co_filename}:{frame.f_lineno}"
        return np.array(self.trace.escaped(self), dtype, copy=copy or None)

    def __array_namespace__(self, api_version: str | None = None) -> Any:
        return np

    def __getitem__(self, key: Any) -> Any:
        key = bare(key)
        return self.moved(lambda array: array[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        key = bare(key)
        self.write(lambda target, source: target.__setitem__(key, source), value)

    def write(self, put: Callable[[np.ndarray, np.ndarray], Any], value: Any) -> None:
        source = self.trace.lift(value)
        put(self.values, source.values)
        self.role = ""
        if self.is_floating:
            self.storage.dtypes |= source.storage.dtypes
            if self.trace.is_taped([self, source]):
                put(self.cells, source.cells)
                self.storage.is_written = True

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "dtype", "itemsize", "nbytes", "flags", "strides", "device"):
            return getattr(self.values, name)
        if name in ("real", "imag"):
            return getattr(np, name)(self)
        if name in ("T", "mT"):
            return self.moved(lambda array: getattr(array, name))
        if name in ("reshape", "transpose", "flatten", "copy"):
            return lambda *given, **keywords: self.moved(lambda a: getattr(a, name)(*bare(given), **keywords))
        if name in ("item", "tolist"):
            return getattr(self.trace.escaped(self), name)
        # The methods left out work in place, unlike the functions of their names.
        if name.startswith("_") or name in ("sort", "partition", "resize") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        if name == "flat":
            return _Flat(self)
        if name == "fill":
            return partial(self.__setitem__, ...)
        return partial(getattr(np, name), self)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.values)

    def __int__(self) -> int:
        return int(self.values)

    def __float__(self) -> float:
        return float(self.trace.escaped(self))

    def __complex__(self) -> complex:
        return complex(self.trace.escaped(self))

    def __format__(self, style: str) -> str:
        return format(self.values, style)


@dataclass
class _Flat:
    array: Traced

    def __getitem__(self, key: Any) -> Any:
        return self.array.moved(lambda array: array.flat[bare(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        self.array.write(lambda target, source: target.flat.__setitem__(bare(key), source), value)


def placed(trace: Trace, values: Any, cells: Any, operands: Sequence[Traced]) -> Any:
    """The result of moving the operands' elements, given their cells after the same move."""
    if isinstance(values, list | tuple):
        parts = zip(values, [None] * len(values) if cells is None else cells, strict=True)
        return [placed(trace, *part, operands) for part in parts]
    role: Role = next((operand.role for operand in operands if operand.role), "")
    if values.dtype not in WIDE:
        return trace.result(values, operands)
    trace.count_step()
    values = np.asarray(values)
    if len(operands) == 1 and values.flags.writeable and np.may_share_memory(values, operands[0].values):
        return Traced(trace, values, operands[0].storage, 0 if cells is None else np.asarray(cells), role)
    start = 0
    if trace.tape and cells is not None and trace.is_taped(operands) and math.prod(values.shape):
        start = trace.tape.record(values, [np.array(cells)], None)
    return Traced(trace, values, Storage(dtypes_of(operands)), start, role)


def dtypes_of(operands: Sequence[Traced]) -> Dtypes:
    return _NO_DTYPES.union(*(operand.storage.dtypes for operand in operands))


def bare(value: Any, of_traced: Callable[[Traced], Any] = lambda traced: traced.values) -> Any:
    """With a plain array for each traced one, at any depth."""
    if isinstance(value, Traced):
        return of_traced(value)
    if isinstance(value, dict):
        return {key: bare(item, of_traced) for key, item in value.items()}
    return type(value)(bare(item, of_traced) for item in value) if type(value) in (list, tuple) else value


def holds_traced(value: Any) -> bool:
    return isinstance(value, Traced) or (isinstance(value, list | tuple) and any(map(holds_traced, value)))
