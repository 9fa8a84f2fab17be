"""Running a small call many times over as one huge call, on the backend's side of the pipe."""

from dataclasses import replace

import numpy as np

from optest._backend.attempt import Attempt
from optest._backend.base import BackendBase
from optest._backend.buffers import POISONS, differing
from optest._backend.messages import Blank, Call, Reply
from optest._base.result import failure

_COPIES_AT_ONCE = 1 << 12


def run_tiled(names: tuple[str, ...], count: int, backend: BackendBase, call: Call) -> Reply:
    """A procedure that repeats these inputs along their first axis.

    It answers with the outputs of the first copy, the last, and the one that is least like the first.
    """
    small = {name: call.inputs[name] for name in names}
    inputs = {name: np.tile(array, (count, *[1] * (array.ndim - 1))) for name, array in small.items()}
    blanks = call.blanks and {
        n: Blank((count * b.shape[0], *b.shape[1:]), b.dtype) for n, b in call.blanks.items()
    }
    huge = replace(call, inputs=call.inputs | inputs, blanks=blanks)
    copies = {}
    for name, array in Attempt(backend, huge, POISONS[0], guarded=False).run().reply.outputs.items():
        if not array.ndim or len(array) % count:
            message = f"{name} has the shape {list(array.shape)} for {count:,} copies of the case"
            raise failure("shape", message, name)
        copies[name] = array.reshape(count, len(array) // count, *array.shape[1:])
    chosen = [0, count - 1, max(map(_oddest, copies.values()))[1]]
    first, *others = ({name: array[copy].copy() for name, array in copies.items()} for copy in chosen)
    return Reply(first, more=list(map(Reply, others)))


def _oddest(copies: np.ndarray) -> tuple[float, int]:
    """How far it is from the first, and which it is. A copy that is merely rounded otherwise hides none."""
    oddest, first = (0.0, 0), copies[:1].astype(float)
    for start in range(0, len(copies), _COPIES_AT_ONCE):
        chunk = copies[start : start + _COPIES_AT_ONCE]
        is_odd = differing(chunk, copies[:1])
        if is_odd.any():
            odd = np.flatnonzero(is_odd.reshape(len(chunk), -1).any(axis=1))
            gaps = np.abs(chunk[odd].astype(float) - first) / (np.abs(first) + np.abs(first).mean() / 16)
            gaps = np.where(is_odd[odd], np.nan_to_num(gaps, nan=np.inf), 0).reshape(len(odd), -1).max(axis=1)
            oddest = max(oddest, (float(gaps.max()), start + int(odd[gaps.argmax()])))
    return oddest
