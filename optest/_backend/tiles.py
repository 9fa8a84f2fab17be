"""Running a small call many times over as one huge call, on the backend's side of the pipe."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from optest._backend.attempt import Attempt
from optest._backend.base import BackendBase
from optest._backend.buffers import POISONS, differing
from optest._backend.messages import Blank, Call, Reply
from optest._base.dtypes import as_wide
from optest._base.operands import arrays_of, operand_name, with_arrays
from optest._base.result import failure

_COPIES_AT_ONCE = 1 << 12


class Tiling(NamedTuple):
    inputs: dict[str, int]  # By label, the axis along which it is repeated.
    outputs: dict[str, int]
    times: int

    def shape(self, label: str, shape: tuple[int, ...], is_output: bool = False) -> tuple[int, ...]:
        axis = (self.outputs if is_output else self.inputs).get(label)
        return tuple(length * self.times if at == axis else length for at, length in enumerate(shape))


def run_tiled(tiling: Tiling, backend: BackendBase, call: Call) -> Reply:
    """A procedure that answers for the first copy, the last, and the one that is least like the first."""
    arrays = [
        np.tile(array, tiling.shape(label, (1,) * array.ndim))
        for label, array in arrays_of(call.inputs).items()
    ]
    huge = replace(call, inputs=with_arrays(call.inputs, arrays))
    if call.blanks:
        blanks = [
            Blank(tiling.shape(label, one.shape, True), one.dtype)
            for label, one in arrays_of(call.blanks).items()
        ]
        huge.blanks = with_arrays(call.blanks, blanks)
    outputs = Attempt(backend, huge, POISONS[0], guarded=False).run().reply.outputs
    copies = [_copies(label, array, tiling) for label, array in arrays_of(outputs).items()]
    chosen = [0, tiling.times - 1, max(map(_oddest, copies))[1]]
    first, *others = (with_arrays(outputs, [own[copy].copy() for own in copies]) for copy in chosen)
    return Reply(first, more=list(map(Reply, others)))


def _copies(label: str, array: np.ndarray, tiling: Tiling) -> np.ndarray:
    """Stacked along a new first axis."""
    axis, shape = tiling.outputs.get(label, array.ndim), array.shape
    if axis >= array.ndim or shape[axis] % tiling.times:
        message = f"{label} has the shape {list(shape)} for {tiling.times:,} copies of the case"
        raise failure("shape", message, operand_name(label))
    split = (*shape[:axis], tiling.times, shape[axis] // tiling.times, *shape[axis + 1 :])
    return np.moveaxis(array.reshape(split), axis, 0)


def _oddest(copies: np.ndarray) -> tuple[float, int]:
    """How far it is from the first, and which it is. A copy that is merely rounded otherwise hides none."""
    oddest, first = (0.0, 0), as_wide(copies[:1])
    for start in range(0, len(copies), _COPIES_AT_ONCE):
        chunk = copies[start : start + _COPIES_AT_ONCE]
        is_odd = differing(chunk, copies[:1])
        if is_odd.any():
            odd = np.flatnonzero(is_odd.reshape(len(chunk), -1).any(axis=1))
            gaps = np.abs(as_wide(chunk[odd]) - first) / (np.abs(first) + np.abs(first).mean() / 16)
            gaps = np.where(is_odd[odd], np.nan_to_num(gaps, nan=np.inf), 0).reshape(len(odd), -1).max(axis=1)
            oddest = max(oddest, (float(gaps.max()), start + int(odd[gaps.argmax()])))
    return oddest
