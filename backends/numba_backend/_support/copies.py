"""One loop that copies between any two strided views."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import bits


def store(target: Array, values: Array) -> Array:
    """Write `values`, rounded and broadcast to fit, through the view `target`. Returns `target`."""
    if target.size:
        source = np.broadcast_to(np.asarray(values, target.dtype), target.shape)
        order = np.argsort([-abs(stride) for stride in target.strides or (0,)], kind="stable")
        into, out_of = (np.atleast_1d(bits(array)).transpose(order) for array in (target, source))
        place = np.zeros(into.ndim, np.int64)
        _copy(*_memory(into, True), *_memory(out_of, False), np.array(into.shape, np.int64), place)
    return target


def copied(view: Array) -> Array:
    return store(np.empty(view.shape, view.dtype), view)


def _memory(view: Array, writeable: bool) -> tuple[Array, int, Array]:
    """The flat memory that a view spans, with the view's first place and its steps in it."""
    steps = [stride // view.itemsize for stride in view.strides]
    reach = [(extent - 1) * step for extent, step in zip(view.shape, steps, strict=True)]
    lowest = view[tuple(slice(-1, None) if step < 0 else slice(1) for step in steps)]
    flat = as_strided(lowest, [sum(map(abs, reach)) + 1], [view.itemsize], writeable=writeable)
    return flat, -sum(span for span in reach if span < 0), np.array(steps, np.int64)


@compiled
def _copy(
    target: Array,
    to: int,
    to_steps: Array,
    source: Array,
    at: int,
    at_steps: Array,
    shape: Array,
    place: Array,
) -> None:
    last = shape.size - 1
    to_step, at_step = to_steps[last], at_steps[last]
    while True:
        for i in range(shape[last]):
            target[to + i * to_step] = source[at + i * at_step]
        axis = last - 1
        while axis >= 0 and place[axis] == shape[axis] - 1:
            to -= place[axis] * to_steps[axis]
            at -= place[axis] * at_steps[axis]
            place[axis] = 0
            axis -= 1
        if axis < 0:
            return
        place[axis] += 1
        to += to_steps[axis]
        at += at_steps[axis]
